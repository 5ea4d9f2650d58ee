package load

import (
	"encoding/json"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/contentd/contentd/internal/genai"
)

func TestBatchesHoldEverySpanOnceWithRootsLast(t *testing.T) {
	l := NewCorpus(Synthetic(), 10).Transcripts()
	batches := l.Batches(64)
	for _, batch := range batches[:len(batches)-1] {
		require.Len(t, batch, 64)
	}
	got := map[TraceID][]*Span{}
	for _, span := range slices.Concat(batches...) {
		got[span.Trace] = append(got[span.Trace], span)
	}
	for _, trace := range l {
		require.True(t, slices.Equal(trace.Spans, got[trace.ID]))
		require.Zero(t, trace.Spans[len(trace.Spans)-1].Parent)
	}
	require.Len(t, got, len(l))
	require.NotEqual(t, batches[0][0].Trace, batches[0][1].Trace)
	require.Equal(t, batches[0][0].Trace, batches[0][interleaved].Trace)
}

func TestFreshPromptsAreValidAndNeverRepeat(t *testing.T) {
	seen := map[string]bool{}
	for _, trace := range NewCorpus(Synthetic(), 30).Fresh() {
		for _, span := range trace.Spans[:10] {
			prompt := span.Payloads[0]
			require.Equal(t, genai.FieldInputMessages, prompt.Field)
			require.True(t, json.Valid(prompt.Content))
			require.GreaterOrEqual(t, len(prompt.Content), 30_000)
			seen[string(prompt.Content)] = true
		}
	}
	require.Len(t, seen, 100)
}

func TestRecordedTranscriptsMakeTheMainLoad(t *testing.T) {
	const dir = "../../../../shared/data/transcripts"
	if _, err := os.Stat(dir); err != nil {
		t.Skip("no recorded transcripts")
	}
	conversations, err := Read(dir)
	require.NoError(t, err)
	l := NewCorpus(conversations, 1).Transcripts()
	require.Equal(t, 12_670, l.Spans())
	require.InEpsilon(t, 232e6, l.Bytes(), 0.01)
}
