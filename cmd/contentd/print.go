package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"
)

// printMessage writes a message as the HTTP API would, but with its zeros, on one line.
func printMessage(out io.Writer, message proto.Message) error {
	text, err := protojson.MarshalOptions{UseProtoNames: true, EmitDefaultValues: true}.Marshal(message)
	if err != nil {
		return err
	}
	var line bytes.Buffer
	if err := json.Compact(&line, text); err != nil { // protojson varies its spaces on purpose
		return err
	}
	_, err = fmt.Fprintln(out, line.String())
	return err
}

// printTable aligns rows of cells, which may hold anybody's text.
func printTable(out io.Writer, rows [][]string) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, text := range row {
			cells[i] = cmp.Or(inert(text), "-")
		}
		_, _ = fmt.Fprintln(table, strings.Join(cells, "\t")) // Flush reports it
	}
	return table.Flush()
}

// inert quotes text if it has anything that a terminal would obey.
func inert(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) }) {
		return strconv.QuoteToGraphic(text)
	}
	return text
}

// localTime is a time in this machine's zone, in a form that --since takes back.
func localTime(t *timestamppb.Timestamp) string { return t.AsTime().Local().Format(time.RFC3339) }

// printReceipt prints a reply as JSON, or as words writes it.
func printReceipt(command *cobra.Command, asJSON bool, reply proto.Message, words func(io.Writer)) error {
	if asJSON {
		return printMessage(command.OutOrStdout(), reply)
	}
	var text bytes.Buffer
	words(&text)
	_, err := text.WriteTo(command.OutOrStdout())
	return err
}

// sayf writes one line for printReceipt, which is in memory and cannot fail.
func sayf(out io.Writer, format string, args ...any) { _, _ = fmt.Fprintf(out, format+"\n", args...) }
