package main

import (
	"cmp"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"

	contentdv1 "github.com/contentd/contentd/api/proto/contentd/v1"
	"github.com/contentd/contentd/internal/inspect/report"
)

func init() { register(groupOperate, newEraseCommand) }

func newEraseCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "erase (--trace ID | --conversation ID | --user ID | --value V) [--yes]",
		Short: "Erase one person's traces, with a receipt",
		Long: `Hide the selected traces for good, and delete every version of them. Without
--yes, only show what would go. A legal hold keeps a trace stored, but hidden,
until it is released. Traces that begin later are kept.`,
		Example: `  contentd erase --user u-17
  contentd erase --user u-17 --yes --reason 'request 4711' --json`,
		Args: cobra.NoArgs,
	}
	selected := selectorFlags(command)
	yes := command.Flags().Bool("yes", false, "erase, rather than preview")
	asJSON := command.Flags().Bool("json", false, "print the receipt as JSON")
	command.RunE = connectionFlags(command).run(func(command *cobra.Command, _ []string, conn *grpc.ClientConn) error {
		selector, err := selected()
		if selector == nil {
			return cmp.Or(err, errOneSelector)
		}
		receipt, err := contentdv1.NewRetentionServiceClient(conn).Erase(command.Context(), &contentdv1.EraseRequest{Selector: selector, Confirm: *yes})
		if err != nil {
			return err
		}
		if err := printReceipt(command, *asJSON, receipt, func(out io.Writer) { writeReceipt(out, receipt) }); err != nil {
			return err
		}
		if receipt.GetState() == "incomplete" {
			return errors.New("the erasure is incomplete; the traces are hidden, and sweeps keep trying: " + strings.Join(receipt.GetProblems(), "; "))
		}
		return nil
	})
	return command
}

func writeReceipt(out io.Writer, r *contentdv1.EraseResponse) {
	const shown = 10
	say := func(format string, args ...any) { sayf(out, format, args...) }
	preview, matched := r.GetState() == "preview", report.Counted(r.GetMatched(), "trace")
	switch {
	case r.GetMatched() == 0 && preview:
		say("No traces match this %s (0 traces). Nothing would be deleted.", r.GetKind())
	case r.GetMatched() == 0:
		say("No traces match this %s (0 traces), so nothing was deleted. The order stands for any that arrive late.", r.GetKind())
	case preview:
		say("Preview: this would erase %s. Nothing has changed; add --yes to erase.", matched)
	case r.GetState() == "deleted":
		say("Erased and deleted %s.", matched)
	default:
		say("Erased and hidden: %s, of which %d deleted.", matched, r.GetDeleted())
	}
	say("  %-9s %s", r.GetKind(), r.GetSubject())
	if !preview {
		say("  state     %s, as of %s", r.GetState(), localTime(r.GetAt()))
		say("  deleted   %s, %s with all versions", report.Counted(r.GetDeleted(), "trace"), report.Counted(r.GetObjects(), "object"))
	}
	if r.GetAlreadyHidden() > 0 {
		say("  hidden    %s already, by an earlier erasure", report.Counted(r.GetAlreadyHidden(), "trace"))
	}
	if r.GetHeld() > 0 {
		say("  held      %s kept in the bucket until the release of hold %s", report.Counted(r.GetHeld(), "trace"), strings.Join(r.GetHoldIds(), ", "))
	}
	if r.GetPending() > 0 {
		say("  pending   %s still stored, until a node with the sweep role deletes them; see `contentd retention show`", report.Counted(r.GetPending(), "trace"))
	}
	for _, id := range r.GetTraceIds()[:min(shown, len(r.GetTraceIds()))] {
		if r.GetKind() != "trace" {
			say("  trace     %s", id)
		}
	}
	if r.GetMatched() > shown {
		say("            and %d more", r.GetMatched()-shown)
	}
	for _, export := range r.GetExports() {
		say("  exported  %s at %s by %s (%s): erase that copy yourself", report.Counted(export.GetTraces(), "trace"),
			localTime(export.GetAt()), inert(export.GetBy()), inert(cmp.Or(export.GetReason(), "no reason given")))
	}
	for _, problem := range r.GetProblems() {
		say("  problem   %s", inert(problem))
	}
	if !preview && r.GetMatched() > 0 {
		say("%s", r.GetCaveat())
	}
}
