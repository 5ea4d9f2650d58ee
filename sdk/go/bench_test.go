package contentd_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	contentd "github.com/contentd/contentd/sdk/go"
)

// BenchmarkCaller times what the caller spends on 30 KB, on sampled spans. No
// call is dropped, which would be cheaper: each client is replaced in time.
func BenchmarkCaller(b *testing.B) {
	const size, callsPerClient = 30_000, 1000
	var history []contentd.Message
	for i := range 60 {
		history = append(history, contentd.Message{Role: contentd.RoleTool, ToolCallID: fmt.Sprint(i), Text: strings.Repeat(`{"a": "b"}`, size/60/10)})
	}
	raw := []byte(strings.Repeat("x", size))
	calls := map[string]func(context.Context, *app){
		"Record": func(ctx context.Context, a *app) { _, _ = a.Record(ctx, "gen_ai.input.messages", raw) },
		"Chat": func(ctx context.Context, a *app) {
			_, chat := a.StartChat(ctx, contentd.Chat{Provider: "openai", Model: "small", Messages: history})
			chat.Finish(contentd.Reply{Message: contentd.Message{Text: "Done."}, InputTokens: 8000, OutputTokens: 2}, nil)
		},
	}
	up := serve("tcp", "127.0.0.1:0")
	defer up.stop()
	up.set(func() { up.forget = true })
	for _, name := range []string{"Record/up", "Record/down", "Chat/up", "Chat/down"} {
		b.Run(name, func(b *testing.B) {
			kind, state, _ := strings.Cut(name, "/")
			address := map[string]string{"up": up.address, "down": deadAddress()}[state]
			took := make([]time.Duration, 0, b.N)
			for len(took) < b.N {
				b.StopTimer()
				a := newApp(b, sdktrace.AlwaysSample(), contentd.Options{Server: address})
				ctx := a.inSpan()
				b.StartTimer()
				for range min(callsPerClient, b.N-len(took)) {
					start := time.Now()
					calls[kind](ctx, a)
					took = append(took, time.Since(start))
				}
				b.StopTimer()
				require.Zero(b, a.Stats().Dropped)
				_ = a.Shutdown(canceled())
				a.exported.Reset()
			}
			slices.Sort(took)
			b.ReportMetric(float64(took[len(took)/2]), "p50-ns")
			b.ReportMetric(float64(took[len(took)*99/100]), "p99-ns")
		})
	}
}
