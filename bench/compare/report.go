package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// report is a list of Markdown tables, with the targets first.
type report struct {
	targets table
	tables  []*table
}

type table struct {
	title  string
	header []string
	rows   [][]string
}

// table returns the table with this title, which it starts if need be.
func (r *report) table(title string, header ...string) *table {
	if i := slices.IndexFunc(r.tables, func(t *table) bool { return t.title == title }); i >= 0 {
		return r.tables[i]
	}
	r.tables = append(r.tables, &table{title: title, header: header})
	return r.tables[len(r.tables)-1]
}

func (t *table) add(cells ...string) { t.rows = append(t.rows, cells) }

// atLeast and atMost judge a figure. The unit is a format such as "%s MiB".
func (r *report) atLeast(what string, got, goal float64, unit string) {
	r.target(what, "at least ", got, goal, unit, got >= goal)
}

func (r *report) atMost(what string, got, goal float64, unit string) {
	r.target(what, "at most ", got, goal, unit, got <= goal)
}

func (r *report) target(what, bound string, got, goal float64, unit string, met bool) {
	verdict := "**missed**"
	if met {
		verdict = "met"
	}
	r.targets.add(what, bound+fmt.Sprintf(unit, fmt.Sprint(goal)), fmt.Sprintf(unit, figure(got)), verdict)
}

func (r *report) String() string {
	r.targets.title, r.targets.header = "Targets", []string{"Measure", "Target", "Measured", "Result"}
	var out strings.Builder
	for _, t := range append([]*table{&r.targets}, r.tables...) {
		if len(t.rows) == 0 {
			continue
		}
		fmt.Fprintf(&out, "\n### %s\n\n", t.title)
		for _, row := range append([][]string{t.header, slices.Repeat([]string{"---"}, len(t.header))}, t.rows...) {
			fmt.Fprintf(&out, "| %s |\n", strings.Join(row, " | "))
		}
	}
	return out.String()
}

// figure gives three significant digits, or a whole number.
func figure(x float64) string {
	if x == 0 || x >= 100 {
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	return strconv.FormatFloat(x, 'f', min(3, 2-int(math.Floor(math.Log10(x)))), 64)
}

func times(x float64) string { return figure(x) + "x" }

func millis(d time.Duration) string { return figure(d.Seconds() * 1000) }

func megabytes(n int) float64 { return float64(n) / 1e6 }

func ratio[N ~int | ~int64](a, b N) float64 { return float64(a) / float64(b) }

func quantile[N cmp.Ordered](values []N, q float64) N {
	return slices.Sorted(slices.Values(values))[min(int(q*float64(len(values))), len(values)-1)]
}

func median[N cmp.Ordered](values []N) N { return quantile(values, 0.5) }

// each returns one field of every item.
func each[T, N any](items []T, field func(T) N) (values []N) {
	for _, item := range items {
		values = append(values, field(item))
	}
	return values
}
