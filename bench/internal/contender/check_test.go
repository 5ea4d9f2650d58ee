package contender

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/contentd/contentd/bench/internal/load"
)

func TestEqualButRedacted(t *testing.T) {
	const p = "[EMAIL:3f9a1c0b7d2e4a65]"
	long := strings.Repeat("x", 300)
	for name, c := range map[string]struct {
		sent, stored string
		ok           bool
	}{
		"untouched":             {"hello", "hello", true},
		"a value":               {"to a@b.co now", "to " + p + " now", true},
		"at both ends":          {"a@b.co c@d.co", p + " " + p, true},
		"a quoted number":       {`{\"n\":4111}`, `{\"n\":\"` + p + `\"}`, true},
		"the next text within":  {"at 1 Main St, Ely, ", "at " + p + ", ", true},
		"a changed byte":        {"to a@b.co now", "to " + p + " how", false},
		"a lost start":          {"hello", "ello", false},
		"a lost end":            {"to a@b.co now", "to " + p + " no", false},
		"an added end":          {"hello", "hello!", false},
		"nothing":               {"hello", "", false},
		"swapped":               {"one a@b.co two", "two " + p + " one", false},
		"a pseudonym for none":  {"ab", "ab" + p, false},
		"a pseudonym for a lot": {"a " + long + " b", "a " + p + " b", false},
	} {
		_, err := equalButRedacted([]byte(c.sent), []byte(c.stored))
		require.Equal(t, c.ok, err == nil, "%s: %v", name, err)
	}
}

func TestCheckNoticesEachLoss(t *testing.T) {
	span := &load.Span{ID: load.SpanID{1}, Name: "chat", Payloads: []load.Payload{{Field: "f", Content: []byte("hi")}}}
	trace := load.Trace{Spans: []*load.Span{span}}
	name, payload := place{span.ID.String(), spanName}, place{span.ID.String(), "f"}
	anything := func(_, _ []byte) error { return nil }

	require.NoError(t, Stored{name: nil, payload: nil}.check(trace, anything))
	require.ErrorContains(t, Stored{name: nil}.check(trace, anything), "/f was lost")
	require.ErrorContains(t, Stored{payload: nil}.check(trace, anything), "(name) was lost")
}
