package main

import (
	"errors"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	contentdv1 "github.com/contentd/contentd/api/proto/contentd/v1"
)

var errOneSelector = errors.New("give exactly one of --trace, --conversation, --user and --value")

// selectorFlags adds the flags by which holds and erasures select traces. The
// result reads them, and gives nil if none is set.
func selectorFlags(command *cobra.Command) func() (*contentdv1.Selector, error) {
	flags := pflag.NewFlagSet("selector", pflag.ContinueOnError)
	var given []*contentdv1.Selector
	// Each use of a flag counts, so that "--user a --user b" is refused rather than taken for b.
	add := func(name, usage string, selector func(string) *contentdv1.Selector) {
		flags.Func(name, usage, func(text string) error {
			given = append(given, selector(text))
			return nil
		})
	}
	add("trace", "a trace `id`", func(text string) *contentdv1.Selector {
		return &contentdv1.Selector{By: &contentdv1.Selector_TraceId{TraceId: text}}
	})
	add("conversation", "a conversation `id`, as the app set it", func(text string) *contentdv1.Selector {
		return &contentdv1.Selector{By: &contentdv1.Selector_Conversation{Conversation: text}}
	})
	add("user", "a user `id`, as the app set it", func(text string) *contentdv1.Selector {
		return &contentdv1.Selector{By: &contentdv1.Selector_User{User: text}}
	})
	add("value", "a personal `value`, such as an email address, or its pseudonym", func(text string) *contentdv1.Selector {
		return &contentdv1.Selector{By: &contentdv1.Selector_Value{Value: text}}
	})
	flags.VisitAll(func(flag *pflag.Flag) { yieldsTo(flag, "trace", "conversation", "user", "value", anyArgument) })
	command.Flags().AddFlagSet(flags)
	return func() (*contentdv1.Selector, error) {
		switch len(given) {
		case 0:
			return nil, nil
		case 1:
			return given[0], nil
		}
		return nil, errOneSelector
	}
}
