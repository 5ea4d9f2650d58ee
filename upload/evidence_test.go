package upload_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/contentd/contentd/internal/genai"
)

func TestAKeyGivesAwayAValueOfAnySizeOrShape(t *testing.T) {
	f := start(t)
	const secret = "mossy kettle"
	for key, value := range map[string]any{
		"ai.request.headers.x-api-key": strings.Repeat(secret, 30),
		"app.password":                 strings.Repeat(secret+" ", 30),
		"ai.settings.context.password": []any{attributes{"value": secret}},
	} {
		traces, _ := newSpan(t, "app", attributes{key: value, "gen_ai.operation.name": "chat"})
		_, span, _ := f.exportSpans(traces)
		if stored := string(f.resolve(span.Attributes(), key).Content()); strings.Contains(stored, secret) {
			t.Errorf("%s is stored as %.40s", key, stored)
		}
	}
}

func TestShortUTF16IsRedactedUnderAnyField(t *testing.T) {
	f := start(t)
	wide := func(text string) string { return strings.Join(strings.Split(text, ""), "\x00") + "\x00" }
	f.put(payload("notes", "\xff\xfe"+wide("write to "+email)))
	_, stored := f.stored(traceID)
	require.NotContains(t, stored, wide(email))
}

func TestCuttingLosesNoEvidence(t *testing.T) {
	for content, secret := range map[string]string{
		`[{'password': 'Vq7}mossy_Kettle'}]`:                                  "mossy_Kettle",
		`[{"a":1}, {'password': 'Vq7}mossy_Kettle'}]`:                         "mossy_Kettle",
		`{"input":[4916305277149082]}`:                                        "4916305277149082",
		`{"input":["mail ` + strings.Replace(email, "@", `\u0040`, 1) + `"]}`: "planted",
		`{"messages":[{"a":1}],"password":"mossy kettle"}`:                    "mossy",
	} {
		f := start(t)
		f.put(payload(genai.FieldInputMessages, content))
		if _, stored := f.stored(traceID); strings.Contains(stored, secret) {
			t.Errorf("%s is not redacted", content)
		}
	}
}

func TestContentIsNotTakenForAStamp(t *testing.T) {
	f := start(t)
	stamps := attributes{"gen_ai.prompt.variable.city_ref": "contentd://1/2/f", "gen_ai.prompt.variable.city_size": int64(5), "gen_ai.prompt.variable.town_size": "5"}
	traces, sent := newSpan(t, "app", stamps)
	for _, key := range []string{"gen_ai.prompt.variable.shirt_size", "ai.settings.context.order_ref", "gen_ai.prompt.0.file_ref"} {
		sent.Attributes().PutStr(key, words)
	}
	_, span, forwarded := f.exportSpans(traces)
	require.NotContains(t, forwarded, words)
	require.Subset(t, span.Attributes().AsRaw(), stamps)
}

func TestCostsStayOnTheSpan(t *testing.T) {
	costs := attributes{"llm.cost.prompt": 0.25, "llm.cost.completion_details.output": 0.5}
	traces, _ := newSpan(t, "app", costs)
	_, span, _ := start(t).exportSpans(traces)
	require.Equal(t, costs, span.Attributes().AsRaw())
}

func TestKeysThatAreNotFieldsGetFieldsOfTheirOwn(t *testing.T) {
	f := start(t)
	values := attributes{"gen_ai.prompt.variable.色": "blue", "gen_ai.prompt.variable.鳥": "heron"}
	traces, _ := newSpan(t, "app", values)
	_, span, _ := f.exportSpans(traces)
	for key, want := range values {
		require.Equal(t, want, string(f.resolve(span.Attributes(), key).Content()))
	}
}

func TestAnEventsLabelsAreNotCopiedWithoutBound(t *testing.T) {
	f := start(t)
	traces, sent := newSpan(t, "app", nil)
	event := sent.Events().AppendEmpty()
	event.SetName("gen_ai." + strings.Repeat("x", 20_000))
	for i := range 1000 {
		event.Attributes().PutStr(fmt.Sprint("gen_ai.prompt.variable.v", i), words)
		event.Attributes().PutInt(fmt.Sprint("label", i), 1)
	}
	f.exportSpans(traces)
	trace, stored := f.stored(traceID)
	require.Equal(t, 1000, len(trace.Payloads))
	require.Less(t, len(stored), 2<<20)
}
