package retention

import (
	"context"

	contentdv1 "github.com/contentd/contentd/api/proto/contentd/v1"
	"github.com/contentd/contentd/authz/audit"
	"github.com/contentd/contentd/internal/catalog"
	"github.com/contentd/contentd/internal/fault"
	"github.com/contentd/contentd/internal/ledger"
	"github.com/contentd/contentd/internal/ref"
)

// selection is a selector, checked and hashed.
type selection struct {
	ledger.Subject
	// trace is set if the subject is one trace.
	trace []ref.TraceID
	// conceal is otherwise what was typed, which must be stored nowhere.
	conceal []string
}

func selected(tenant string, selector *contentdv1.Selector, hash func(string, ledger.Kind, string) (ledger.Subject, error)) (s selection, err error) {
	var kind ledger.Kind
	var text string
	switch by := selector.GetBy().(type) {
	case *contentdv1.Selector_TraceId:
		id, err := ref.ParseTraceID(by.TraceId)
		return selection{Subject: ledger.OneTrace(id), trace: []ref.TraceID{id}}, err
	case *contentdv1.Selector_Conversation:
		kind, text = ledger.ByConversation, by.Conversation
	case *contentdv1.Selector_User:
		kind, text = ledger.ByUser, by.User
	case *contentdv1.Selector_Value:
		kind, text = ledger.ByValue, by.Value
	default:
		return s, fault.Invalid.Errorf("nothing is selected: give a trace, a conversation, a user or a value")
	}
	s.conceal = []string{text}
	s.Subject, err = hash(tenant, kind, text)
	return s, err
}

func (s selection) event(action string) audit.Event {
	return audit.Event{Action: action, Traces: s.trace, Selector: map[string]string{string(s.Kind): s.Hashes()}, Conceal: s.conceal}
}

// eachMatch visits every stored trace of a subject, hidden ones too, newest first.
func (s *Service) eachMatch(ctx context.Context, tenant string, subject ledger.Subject, visit func(*catalog.Trace)) error {
	for t, err := range s.opts.Catalog.Search(ctx, catalog.Query{Tenant: tenant, Subjects: []ledger.Subject{subject}}) {
		if err != nil {
			return err
		}
		visit(t)
	}
	return nil
}
