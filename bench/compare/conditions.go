package main

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"time"
)

// conditions says what was measured, and on what.
func (b *bench) conditions(conversations int, start ticks) string {
	model := runtime.GOARCH
	if match := regexp.MustCompile(`model name\s*: (.+)`).FindStringSubmatch(proc("cpuinfo")); match != nil {
		model = match[1]
	}
	kind := "recorded"
	if b.transcripts == "" {
		kind = "synthetic"
	}
	end := readTicks()
	others := max(0, end.others-start.others) / (end.all - start.all)
	text := fmt.Sprintf("Measured on %s, on %d cores (%s) with %s, from %d %s conversations. Rounds: %d. Other programs took %.0f%% of the machine.",
		time.Now().Format(time.DateOnly), runtime.NumCPU(), model, runtime.Version(), conversations, kind, b.rounds, 100*others)
	if others > 0.1 {
		text += " That is too much to trust the wall times."
	}
	if b.shrink > 1 {
		text += fmt.Sprintf(" Loads were cut to 1/%d.", b.shrink)
	}
	if b.noReadBack {
		text += " Nothing was read back."
	}
	if b.profiles != "" {
		text += " contentd was being profiled."
	}
	return text + "\n"
}

// ticks is the machine's CPU time so far: all of it, idle included, and what
// went neither to this process nor to its children that have exited.
type ticks struct{ all, others float64 }

// readTicks follows proc_stat(5) and proc_pid_stat(5).
func readTicks() ticks {
	machine := strings.Fields(proc("stat"))[1:9]
	_, afterName, _ := strings.Cut(proc("self/stat"), ") ")
	idle, ours := machine[3:5], strings.Fields(afterName)[11:15]
	return ticks{sum(machine), sum(machine) - sum(idle) - sum(ours)}
}

func sum(numbers []string) (total float64) {
	for _, text := range numbers {
		n, _ := strconv.ParseFloat(text, 64) // the kernel wrote it
		total += n
	}
	return total
}

// proc reads a file that Linux always has.
func proc(name string) string {
	text, _ := os.ReadFile("/proc/" + name)
	return string(text)
}
