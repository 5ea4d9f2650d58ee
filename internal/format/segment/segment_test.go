package segment_test

import (
	"bytes"
	"flag"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/contentd/contentd/internal/fault"
	"github.com/contentd/contentd/internal/format/keyring"
	"github.com/contentd/contentd/internal/format/segment"
	"github.com/contentd/contentd/internal/record"
	"github.com/contentd/contentd/internal/ref"
)

var update = flag.Bool("update", false, "write the golden sample, if this format version has none")

// sample uses every field of the format.
func sample(received time.Time) (*record.Trace, []byte) {
	resource := record.Attributes{{Key: "service.name", Value: "support"}}
	meta := record.Metadata{Received: received, Resource: resource, Attributes: record.Attributes{{Key: "k", Value: "v"}}, User: "u", Conversation: "c"}
	parts := [][]byte{[]byte(`[{"a":1}`), []byte("]"), []byte(",{\"b\":\"\xff\x00\"}")}
	trace := &record.Trace{
		ID: ref.TraceID{1, 2, 3},
		Spans: []*record.Span{{
			Metadata: meta, ID: ref.SpanID{4}, Parent: ref.SpanID{5}, Name: "chat", Start: record.Time(10), End: record.Time(20),
			Failed: true, StatusMessage: "timeout", DroppedAttributes: 3,
			Links:  []record.Link{{Trace: ref.TraceID{6}, Span: ref.SpanID{7}}},
			Events: []record.Event{{Name: "exception", Time: record.Time(15), Attributes: meta.Attributes}},
		}},
		Payloads: []*record.Payload{{
			Metadata: meta, Span: ref.SpanID{4}, Field: "gen_ai.input.messages", Time: record.Time(12),
			Parts: [][]byte{parts[0], parts[2], parts[1]}, OriginalSize: 99, Marks: record.Cut | record.Withheld,
		}},
	}
	b := segment.AppendResource(segment.AppendClock(segment.AppendHeader(nil, "acme", trace.ID, "key-1"), received), resource)
	for _, part := range parts {
		b = segment.AppendPart(b, part)
	}
	return trace, segment.AppendSpan(segment.AppendPayload(b, trace.Payloads[0], 1, []int{0, 2, 1}), trace.Spans[0], 1)
}

func TestGoldenSegmentOpens(t *testing.T) {
	const golden = "testdata/v1.zst"
	want, records := sample(record.Time(1_800_000_000e9))
	if _, err := os.Stat(golden); *update && err != nil {
		require.NoError(t, os.WriteFile(golden, new(segment.Compressor).Append(nil, records), 0o644))
	}
	object, err := os.ReadFile(golden)
	require.NoError(t, err)

	s, err := segment.Decode(object)
	require.NoError(t, err)
	require.Equal(t, *want, s.Trace)
	require.Equal(t, []string{"acme", "key-1"}, []string{s.Tenant, s.KeyID})
	require.Equal(t, "d6dab1b670f4f30c4d4a0f6310421a53.zst", s.Name(new(keyring.Key).Tenant("acme").NewContentHash()))

	object[0]++
	_, err = segment.Decode(object)
	require.ErrorContains(t, err, "format version 2")
}

func TestNameIgnoresTheTimeOfDayAndNothingElse(t *testing.T) {
	name := func(records []byte) string {
		s, err := segment.Parse(records)
		require.NoError(t, err)
		return s.Name(new(keyring.Key).Tenant("acme").NewContentHash())
	}
	_, early := sample(record.Time(1))
	_, late := sample(record.Time(2))
	_, nextDay := sample(record.Time(uint64(24 * time.Hour)))
	require.Equal(t, name(early), name(late))
	require.NotEqual(t, name(early), name(nextDay))
	require.NotEqual(t, name(early), name(bytes.Replace(early, []byte("timeout"), []byte("refused"), 1)))
}

func TestAnyOrderOfPartsRoundTrips(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		parts := rapid.SliceOfN(rapid.SliceOfN(rapid.Byte(), 0, 300), 1, 20).Draw(t, "parts")
		numbers := rapid.SliceOf(rapid.IntRange(0, len(parts)-1)).Draw(t, "numbers")
		b, want := segment.AppendHeader(nil, "acme", ref.TraceID{1}, ""), []byte{}
		for _, part := range parts {
			b = segment.AppendPart(b, part)
		}
		for _, n := range numbers {
			want = append(want, parts[n]...)
		}
		s, err := segment.Decode(new(segment.Compressor).Append(nil, segment.AppendPayload(b, &record.Payload{Field: "f"}, 0, numbers)))
		require.NoError(t, err)
		require.Equal(t, string(want), string(s.Payloads[0].Content()))
	})
}

func TestDamageIsReportedAndNeverMisread(t *testing.T) {
	want, records := sample(record.Time(1))
	object := new(segment.Compressor).Append(nil, records)
	for at := range object {
		damaged := bytes.Clone(object)
		damaged[at] ^= 0x10
		for _, bad := range [][]byte{damaged, object[:at]} {
			if s, err := segment.Decode(bad); err == nil {
				require.Equal(t, *want, s.Trace)
			} else {
				require.ErrorIs(t, err, fault.Corrupt)
			}
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		damaged := bytes.Clone(records)
		damaged[rapid.IntRange(0, len(records)-1).Draw(t, "at")] = rapid.Byte().Draw(t, "byte")
		if _, err := segment.Parse(damaged); err != nil {
			require.ErrorIs(t, err, fault.Corrupt)
		}
	})
}
