package record_test

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/contentd/contentd/internal/record"
	"github.com/contentd/contentd/internal/ref"
)

func sent(at uint64, content string) *record.Trace {
	meta := record.Metadata{Received: record.Time(at)}
	return &record.Trace{
		Spans:    []*record.Span{{Metadata: meta, ID: ref.SpanID{1}, Name: content}},
		Payloads: []*record.Payload{{Metadata: meta, Span: ref.SpanID{1}, Field: "f", Parts: [][]byte{[]byte(content)}}},
	}
}

func TestMergeCollapsesEqualPayloadsAndServesTheLatest(t *testing.T) {
	first := sent(1, "a")
	first.Payloads[0].User = "only the first copy said so"
	merged := record.Merge(ref.TraceID{1}, sent(3, "a"), sent(2, "b"), first)

	require.Len(t, merged.Spans, 1)
	require.Equal(t, "a", merged.Spans[0].Name)
	require.Len(t, merged.Payloads, 2)
	latest := merged.Payload(ref.SpanID{1}, "f")
	require.Equal(t, "a", string(latest.Content()))
	require.Equal(t, "only the first copy said so", latest.User)
	require.True(t, merged.Payloads[1].Superseded)
	_, last := merged.Received()
	require.Equal(t, record.Time(3), last)
}

func BenchmarkMergeManyVersionsOfOneReference(b *testing.B) {
	var segments []*record.Trace
	for i := range uint64(20_000) {
		segments = append(segments, sent(i+1, strconv.FormatUint(i, 10)))
	}
	for b.Loop() {
		record.Merge(ref.TraceID{1}, segments...)
	}
}
