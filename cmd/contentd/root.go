package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// The groups that --help lists commands in.
const (
	groupCapture     = "capture"
	groupInvestigate = "investigate"
	groupOperate     = "operate"
)

var commands []func() *cobra.Command

// register adds a command. Each command's file calls it from init.
func register(group string, newCommand func() *cobra.Command) {
	commands = append(commands, func() *cobra.Command {
		command := newCommand()
		command.GroupID = group
		return command
	})
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "contentd",
		Short: "Capture, redact and store what LLM agents saw and did, by trace id",
		Long: `contentd captures every prompt, tool argument and result of an LLM agent, sampled
or not. It redacts personal data, stores the rest by trace id, and gives it back
to those who may read it.

Start with "contentd demo", then "contentd serve".
Every flag is also an environment variable: --data-dir is CONTENTD_DATA_DIR.`,
		Version:           version(),
		SilenceUsage:      true,
		SilenceErrors:     true,
		PersistentPreRunE: func(command *cobra.Command, _ []string) error { return applyEnvironment(command.Flags()) },
	}
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see \"%s --help\"", err, command.CommandPath())
	})
	root.AddGroup(
		&cobra.Group{ID: groupCapture, Title: "Capture:"},
		&cobra.Group{ID: groupInvestigate, Title: "Investigate:"},
		&cobra.Group{ID: groupOperate, Title: "Operate:"},
	)
	for _, newCommand := range commands {
		root.AddCommand(newCommand())
	}
	return root
}

const (
	rivalsAnnotation = "contentd-rivals"
	// anyArgument, as a rival, stands for the command's arguments.
	anyArgument = "ARGUMENT"
)

// yieldsTo names other ways to say what a flag says. When one of them is typed,
// the flag's environment variable is ignored.
func yieldsTo(flag *pflag.Flag, rivals ...string) {
	flag.Annotations = map[string][]string{rivalsAnnotation: rivals}
}

// applyEnvironment sets each flag that was not given from CONTENTD_<FLAG>.
func applyEnvironment(flags *pflag.FlagSet) (err error) {
	typed := map[string]bool{anyArgument: flags.NArg() > 0}
	flags.Visit(func(flag *pflag.Flag) { typed[flag.Name] = true })
	flags.VisitAll(func(flag *pflag.Flag) {
		if slices.ContainsFunc(flag.Annotations[rivalsAnnotation], func(rival string) bool { return typed[rival] }) {
			return
		}
		name := "CONTENTD_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if value := strings.TrimSpace(os.Getenv(name)); value != "" && !flag.Changed && err == nil && flags.Set(flag.Name, value) != nil {
			err = fmt.Errorf("%s is not a valid %s", name, flag.Value.Type())
		}
	})
	return err
}

// dataDirFlag adds --data-dir, which is the same by default for the server and its clients.
func dataDirFlag(flags *pflag.FlagSet, dir *string, usage string) {
	fallback := "contentd-data"
	if data := os.Getenv("XDG_DATA_HOME"); data != "" {
		fallback = filepath.Join(data, "contentd")
	} else if home, err := os.UserHomeDir(); err == nil {
		fallback = filepath.Join(home, ".local", "share", "contentd")
	}
	flags.StringVar(dir, "data-dir", fallback, usage)
}
