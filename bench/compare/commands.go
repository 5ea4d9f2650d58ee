package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/contentd/contentd/bench/internal/contender"
	"github.com/contentd/contentd/bench/internal/load"
)

// reads are the commands and routes that open a trace. TRACE and REF stand for
// it and its largest prompt, and OTHER for a second run of the same conversation.
var reads = []string{
	"get TRACE",
	"get TRACE --json",
	"get REF",
	"diagnose TRACE",
	"diff TRACE OTHER",
	"export TRACE",
	"search --conversation CONVERSATION",
	"search --conversation CONVERSATION --text absent-words",
	"erase --trace TRACE",
	"GET /api/v1/traces/TRACE",
	"GET /api/v1/run?trace_id=TRACE",
	"GET /api/v1/diagnose?trace_id=TRACE",
	"GET /api/v1/diff?a=TRACE&b=OTHER",
	"GET /api/v1/search?filter.conversation=CONVERSATION",
}

// commands times what people run, from start to exit, on traces of three sizes.
func (b *bench) commands(ctx context.Context) error {
	bySize := b.corpus.Transcripts().BySize()
	traces := load.Load{bySize[len(bySize)/2], b.corpus.Turns(300)[0], b.corpus.ManySpans()[0]}
	others := each(traces, load.Trace.Rerun)
	written, err := b.store(ctx, slices.Concat(traces, others), false)
	if err != nil {
		return err
	}
	server, err := b.lab.StartReader(ctx, written.server)
	if err != nil {
		return err
	}
	defer server.Kill()

	header := []string{"Median ms"}
	for i, title := range []string{"Typical", "300 turns", "10,000 spans"} {
		header = append(header, fmt.Sprintf("%s (%s MB)", title, figure(megabytes(traces[i:i+1].Bytes()))))
	}
	table := b.report.table("Commands and routes", header...)
	var failures []error
	for _, read := range reads {
		row := []string{"`" + read + "`"}
		for i, trace := range traces {
			took, err := b.timeRead(ctx, server, placeholders(trace, others[i]).Replace(read))
			if err != nil {
				failures, row = append(failures, err), append(row, "failed")
				continue
			}
			row = append(row, millis(took))
		}
		table.add(row...)
	}
	return errors.Join(failures...)
}

func placeholders(trace, other load.Trace) *strings.Replacer {
	largest := slices.MaxFunc(trace.Spans, func(a, b *load.Span) int { return a.Bytes() - b.Bytes() })
	return strings.NewReplacer(
		"TRACE", trace.ID.String(), "OTHER", other.ID.String(), "CONVERSATION", trace.Conversation,
		"REF", fmt.Sprintf("contentd://%s/%s/%s", trace.ID, largest.ID, largest.Payloads[0].Field),
	)
}

func (b *bench) timeRead(ctx context.Context, server *contender.Server, read string) (time.Duration, error) {
	var rounds []time.Duration
	for range b.rounds {
		took, err := timed(func() error {
			if path, isRoute := strings.CutPrefix(read, "GET "); isRoute {
				_, err := server.Do(ctx, http.MethodGet, path, http.Header{"Authorization": {"Bearer " + b.lab.Token}}, nil)
				return err
			}
			cmd := b.lab.Command(ctx, b.lab.Contentd, strings.Fields(read)...)
			cmd.Env = append(cmd.Env, "CONTENTD_SERVER="+server.GRPCAddr, "CONTENTD_TOKEN="+b.lab.Token)
			_, err := contender.Output(cmd)
			return err
		})
		if err != nil {
			return 0, err
		}
		rounds = append(rounds, took)
	}
	return median(rounds), nil
}
