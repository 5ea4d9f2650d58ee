package inspect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	contentdv1 "github.com/contentd/contentd/api/proto/contentd/v1"
	"github.com/contentd/contentd/internal/fault"
	"github.com/contentd/contentd/internal/genai"
	"github.com/contentd/contentd/internal/inspect/run"
	"github.com/contentd/contentd/internal/record"
	"github.com/contentd/contentd/internal/ref"
	"github.com/contentd/contentd/redact"
)

const (
	// maxTurns bounds the traces of one conversation, which are all in memory at once.
	maxTurns = 2000
	// maxLinked bounds the traces that links bring in. A batch job's span may link to thousands.
	maxLinked = 20
)

// selection is the traces of one run.
type selection struct {
	traces     []*record.Trace
	linkedFrom map[ref.TraceID]record.Link
	notes      []string
}

// parseTrace also takes a reference, for its trace.
func parseTrace(text string) (ref.TraceID, error) {
	if ref.Is(text) {
		r, err := ref.Parse(text)
		return r.Trace, err
	}
	return ref.ParseTraceID(text)
}

func (s *Service) trace(ctx context.Context, traceID, action string) (*record.Trace, error) {
	id, err := parseTrace(traceID)
	if err != nil {
		return nil, err
	}
	return s.reader.Trace(ctx, id, action)
}

func (s *Service) load(ctx context.Context, traceID, conversation, action string) (*selection, error) {
	if (traceID == "") == (conversation == "") {
		return nil, fault.Invalid.Errorf("give either a trace id or a conversation")
	}
	if traceID != "" {
		t, err := s.trace(ctx, traceID, action)
		return &selection{traces: []*record.Trace{t}}, err
	}
	found := &selection{}
	filter := &contentdv1.Filter{Conversation: conversation}
	// An id that is itself personal is shown redacted, and may be given back that way.
	for _, pseudonym := range redact.Pseudonyms([]byte(conversation)) {
		filter = &contentdv1.Filter{Value: pseudonym.String()}
	}
	more, notes, err := s.each(ctx, filter, action, maxTurns, func(t *record.Trace) {
		if filter.GetValue() == "" || showsConversation(t, conversation) {
			found.traces = append(found.traces, t)
		}
	})
	switch found.notes = notes; {
	case err != nil:
		return nil, err
	case len(found.traces) == 0:
		return nil, fault.NotFound.Errorf("no trace belongs to that conversation: give its id exactly as the app set it")
	case more:
		found.notes = append(found.notes, fmt.Sprintf("The conversation has more traces than these, its latest %d.", maxTurns))
	}
	sortOldestFirst(found.traces)
	return found, nil
}

func showsConversation(t *record.Trace, redactedID string) bool {
	for m := range t.Metadata {
		if slices.ContainsFunc(m.Attributes, func(a record.Attribute) bool {
			return a.Value == redactedID && genai.Dialects().Role(a.Key) == genai.Conversation
		}) {
			return true
		}
	}
	return false
}

// sortOldestFirst goes by the app's clock where there is one, since traces can arrive late.
func sortOldestFirst(traces []*record.Trace) {
	began := make(map[*record.Trace]time.Time, len(traces))
	for _, t := range traces {
		var start time.Time
		for _, span := range t.Spans {
			if !span.Start.IsZero() && (start.IsZero() || span.Start.Before(start)) {
				start = span.Start
			}
		}
		received, _ := t.Received()
		began[t] = cmp.Or(start, received)
	}
	slices.SortStableFunc(traces, func(a, b *record.Trace) int { return began[a].Compare(began[b]) })
}

// followLinks adds the traces that span links lead to, nearest first.
func (s *Service) followLinks(ctx context.Context, found *selection) error {
	found.linkedFrom = map[ref.TraceID]record.Link{}
	tried := map[ref.TraceID]bool{}
	for _, t := range found.traces {
		tried[t.ID] = true
	}
	budget := maxLinked
	for i := 0; i < len(found.traces); i++ {
		for from, id := range run.Links(found.traces[i]) {
			if tried[id] {
				continue
			}
			if tried[id], budget = true, budget-1; budget < 0 {
				found.notes = append(found.notes, fmt.Sprintf("Only the first %d links were followed.", maxLinked))
				return nil
			}
			switch t, err := s.reader.Trace(ctx, id, "read"); {
			case err == nil:
				found.traces, found.linkedFrom[id] = append(found.traces, t), from
			case errors.Is(err, fault.NotFound), errors.Is(err, fault.Forbidden), errors.Is(err, fault.Corrupt):
				found.notes = append(found.notes, fmt.Sprintf("Span %s links to trace %s, which cannot be shown: %v.", from.Span, id, err))
			default:
				return err
			}
		}
	}
	return nil
}
