package main

import (
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	contentdv1 "github.com/contentd/contentd/api/proto/contentd/v1"
	"github.com/contentd/contentd/internal/when"
)

// searchFilter holds the flags that select traces.
type searchFilter struct {
	flags  *pflag.FlagSet
	fields contentdv1.Filter
}

// filterFlags adds those flags to a command.
func filterFlags(command *cobra.Command) *searchFilter {
	s := &searchFilter{flags: pflag.NewFlagSet("filter", pflag.ContinueOnError)}
	f, flags := &s.fields, s.flags
	flags.StringVar(&f.User, "user", "", "user id, as the app set it")
	flags.StringVar(&f.Conversation, "conversation", "", "conversation id, as the app set it")
	flags.StringVar(&f.Value, "value", "", "a personal value, such as an email address, or its pseudonym")
	flags.StringVar(&f.Text, "text", "", "text in the content, in any case; opens the traces that the other filters select")
	flags.StringVar(&f.Since, "since", "", "received since: 2d, yesterday, tuesday, 2026-12-31 or RFC 3339")
	flags.StringVar(&f.Until, "until", "", "received until, in the same forms; a day counts whole")
	flags.StringVar(&f.Service, "service", "", "service name")
	flags.StringVar(&f.Environment, "environment", "", "deployment environment")
	flags.StringVar(&f.Agent, "agent", "", "agent name")
	flags.StringVar(&f.AgentVersion, "agent-version", "", "agent version")
	flags.StringVar(&f.ConfigHash, "config-hash", "", "hash of the agent's prompt and tools")
	flags.StringVar(&f.Model, "model", "", "model that was called")
	flags.StringVar(&f.Tool, "tool", "", "tool that was called")
	flags.BoolVar(&f.Error, "error", false, "only traces in which a span failed")
	flags.StringVar(&f.StopReason, "stop-reason", "", "why the agent stopped, such as step_limit")
	flags.Float64Var(&f.MinCostUsd, "min-cost", 0, "least cost, in dollars")
	flags.StringVar(&f.MinDuration, "min-duration", "", "least duration, such as 30s")
	flags.VisitAll(func(flag *pflag.Flag) { yieldsTo(flag, anyArgument) })
	command.Flags().AddFlagSet(flags)
	return s
}

// given reports whether any of the flags was.
func (s *searchFilter) given() (given bool) {
	s.flags.VisitAll(func(flag *pflag.Flag) { given = given || flag.Changed })
	return given
}

// filter checks the flags, and fixes times in this machine's zone.
func (s *searchFilter) filter() (_ *contentdv1.Filter, err error) {
	s.flags.VisitAll(func(flag *pflag.Flag) { err = errors.Join(err, checkText(flag)) })
	if err != nil {
		return nil, err
	}
	now := time.Now()
	for _, bound := range []struct {
		flag  string
		text  *string
		parse func(string, time.Time) (time.Time, error)
	}{{"--since", &s.fields.Since, when.Since}, {"--until", &s.fields.Until, when.Until}} {
		if *bound.text == "" {
			continue
		}
		t, err := bound.parse(*bound.text, now)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", bound.flag, err)
		}
		*bound.text = t.Format(time.RFC3339Nano)
	}
	return &s.fields, nil
}

// checkText refuses --user "$UNSET", which would otherwise select everybody.
func checkText(flag *pflag.Flag) error {
	if text := flag.Value.String(); flag.Changed && (text == "" || !utf8.ValidString(text)) {
		return fmt.Errorf("--%s is empty, or is not UTF-8", flag.Name)
	}
	return nil
}
