package main

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/contentd/contentd/authz"
	"github.com/contentd/contentd/authz/keys"
	"github.com/contentd/contentd/internal/format/layout"
	"github.com/contentd/contentd/internal/ref"
	"github.com/contentd/contentd/internal/when"
)

func init() { register(groupOperate, newTokenCommand) }

func newTokenCommand() *cobra.Command {
	var who authz.Principal
	var scopes []string
	var ttl, trace string
	command := &cobra.Command{
		Use:   "token --scope SCOPE,…",
		Short: "Print a token",
		Long: `Sign a token with the keys on this machine. It needs no server.

  write  upload content
  meta   search, and see the structure of traces
  read   meta, and see content
  admin  meta, and set retention, hold, erase and see the audit log`,
		Example: `  contentd token --scope write --subject support-agent --ttl 90d
  contentd token --scope read --subject vendor --trace 4bf92f3577b34da6a3ce929d0e0e4736 --ttl 4h`,
		Args: cobra.NoArgs,
	}
	flags, files := command.Flags(), signingKeyFlags(command)
	flags.StringSliceVar(&scopes, "scope", nil, "what the token allows: write, meta, read, admin")
	flags.StringVar(&who.Tenant, "tenant", layout.DefaultTenant, "the tenant that it is for")
	flags.StringVar(&ttl, "ttl", "24h", "how long it lasts, such as 15m or 90d")
	flags.StringVar(&who.Subject, "subject", "", "who it is for, as the audit log will show (default your user name)")
	flags.StringSliceVar(&who.Services, "service", nil, "read only the traces of these services")
	flags.StringVar(&trace, "trace", "", "read only this trace")
	command.RunE = func(command *cobra.Command, _ []string) (err error) {
		if who.Scopes, err = authz.ParseScopes(strings.Join(scopes, ",")); err != nil {
			return fmt.Errorf("--scope: %w", err)
		}
		life, err := when.ParseDuration(ttl)
		if err != nil {
			return fmt.Errorf("--ttl: %w", err)
		}
		// An unset shell variable must not widen the token.
		if err := layout.CheckTenant(who.Tenant); err != nil {
			return fmt.Errorf("--tenant: %w", err)
		}
		if flags.Changed("service") && len(who.Services) == 0 {
			return errors.New("--service is empty")
		}
		for i, service := range who.Services {
			who.Services[i] = strings.TrimSpace(service)
		}
		if flags.Changed("trace") {
			if who.Trace, err = ref.ParseTraceID(trace); err != nil {
				return fmt.Errorf("--trace: %w", err)
			}
		}
		signing, err := readSigningKeys(files)
		if err != nil {
			return err
		}
		token, err := authz.Mint(signing, who, time.Now().Add(life))
		if err != nil {
			return err
		}
		_, err = fmt.Fprintln(command.OutOrStdout(), token)
		return err
	}
	return command
}

// signingKeyFlags adds the flags that say where the signing keys are.
func signingKeyFlags(command *cobra.Command) *keys.Files {
	files := new(keys.Files)
	dataDirFlag(command.Flags(), &files.DataDir, "a reader's data directory, for its keys")
	command.Flags().StringVar(&files.Signing, "signing-key-file", "", "the signing keys (default in <data-dir>/keys)")
	return files
}

func readSigningKeys(files *keys.Files) (*keys.Set, error) {
	signing, err := files.ReadSigning()
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w (give a reader's --data-dir or --signing-key-file; `contentd serve` or `contentd keys init` makes the first keys)", err)
	}
	return signing, err
}
