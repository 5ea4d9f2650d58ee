package retention

import (
	"context"
	"fmt"
	"slices"
	"time"

	contentdv1 "github.com/contentd/contentd/api/proto/contentd/v1"
	"github.com/contentd/contentd/authz"
	"github.com/contentd/contentd/authz/audit"
	"github.com/contentd/contentd/internal/catalog"
	"github.com/contentd/contentd/internal/format/layout"
	"github.com/contentd/contentd/internal/ledger"
	"github.com/contentd/contentd/internal/ref"
)

const (
	maxListed = 1000
	caveat    = "Not confirmed: other nodes' spools and memory, the store's own backups, replicas and soft deletes, " +
		"and inline content in a trace backend. Whatever another node uploads late stays hidden, and is deleted when it arrives."
)

// erasure is one call to Erase.
type erasure struct {
	*Service
	tenant   string
	whose    selection
	matched  []ref.TraceID
	receipt  *contentdv1.EraseResponse
	problems problems
}

// Erase hides a subject's traces for good and, if this node may, deletes them.
// Once the order is stored it no longer fails: the receipt says how far it got,
// and any sweeper does the rest.
func (s *Service) Erase(ctx context.Context, req *contentdv1.EraseRequest) (*contentdv1.EraseResponse, error) {
	who, err := caller(ctx, authz.Admin)
	if err != nil {
		return nil, err
	}
	whose, err := selected(who.Tenant, req.GetSelector(), s.opts.Hasher.Individual)
	if err != nil {
		return nil, err
	}
	at := time.Now().UTC()
	e := &erasure{Service: s, tenant: who.Tenant, whose: whose, receipt: &contentdv1.EraseResponse{
		Kind: string(whose.Kind), Subject: whose.Hashes(), At: timestamp(at), Caveat: caveat,
	}}
	if err := e.match(ctx, req.GetConfirm()); err != nil {
		return nil, err
	}
	event := whose.event("erase_preview")
	named := slices.Compact(slices.Concat(whose.trace, e.matched)) // a trace that has yet to arrive is named too
	event.Traces, event.Detail = named, fmt.Sprintf("%d traces matched", len(e.matched))
	if req.GetConfirm() {
		event.Action = "erase"
		order := &ledger.Order{Tenant: e.tenant, At: at, Subject: whose.Subject, Traces: named}
		if err := s.audited(ctx, event, func() error { return s.opts.Ledger.AddOrder(ctx, order) }); err != nil {
			return nil, err
		}
		e.carryOut(ctx, named)
	} else if err := s.opts.Audit.Record(ctx, event); err != nil {
		return nil, err
	}
	e.problems.note(e.countStored(ctx, req.GetConfirm()))
	e.problems.note(e.listExports(ctx, named))
	s.noteUnreadable(ctx, &e.problems)
	e.receipt.Problems, e.receipt.State = e.problems, e.state(req.GetConfirm())
	return e.receipt, nil
}

func (e *erasure) match(ctx context.Context, confirmed bool) error {
	e.problems.note(e.flush(ctx))
	if err := e.opts.Catalog.Rescan(ctx); err != nil {
		return err
	}
	if confirmed && e.opts.Deleter != nil && e.whose.trace != nil {
		e.scrub(ctx, e.tenant, layout.Trace(e.tenant, e.whose.trace[0]), &e.problems)
	}
	return e.eachMatch(ctx, e.tenant, e.whose.Subject, func(t *catalog.Trace) {
		e.matched = append(e.matched, t.ID)
		if e.receipt.Matched++; e.receipt.Matched <= maxListed {
			e.receipt.TraceIds = append(e.receipt.TraceIds, t.ID.String())
		}
		if !t.Erased.IsZero() {
			e.receipt.AlreadyHidden++
		}
	})
}

func (e *erasure) carryOut(ctx context.Context, named []ref.TraceID) {
	p := &e.problems
	p.note(e.opts.Ledger.AddTombstones(ctx, e.tenant, named))
	p.note(e.purge(ctx, time.Now()))
	if p.note(e.opts.Catalog.Sync(ctx)) || e.opts.Deleter == nil {
		return
	}
	for ids := range slices.Chunk(e.matched, batchSize) {
		done, err := e.deleteBatch(ctx, e.tenant, ids, p)
		if e.receipt.Objects += done.objects; p.note(err) {
			break
		}
	}
	p.note(e.repeatErasures(ctx, e.tenant))
	p.note(e.tidyJournal(ctx))
}

// countStored takes the counts from what is left, whoever did the deleting.
func (e *erasure) countStored(ctx context.Context, confirmed bool) error {
	r := e.receipt
	if confirmed {
		r.Pending = r.Matched
	}
	if len(e.matched) == 0 {
		return nil
	}
	holds, err := e.holds(ctx, e.tenant)
	if err != nil {
		return err
	}
	for ids := range slices.Chunk(e.matched, batchSize) {
		stored, err := e.opts.Catalog.Get(ctx, e.tenant, ids...)
		if err != nil {
			return err
		}
		for _, t := range stored {
			if on := holds.On(&t.Trace); len(on) > 0 {
				r.Held++
				r.HoldIds = slices.Compact(slices.Sorted(slices.Values(append(r.HoldIds, holdIDs(on)...))))
			}
		}
		if confirmed {
			r.Deleted += uint32(len(ids) - len(stored))
			r.Pending = r.Matched - r.Deleted - r.Held
		}
	}
	return nil
}

// listExports also finds exports by the same selector, whose traces may have expired since.
func (e *erasure) listExports(ctx context.Context, named []ref.TraceID) error {
	isNamed := make(map[ref.TraceID]bool, len(named))
	for _, id := range named {
		isNamed[id] = true
	}
	var last audit.Record
	for record, err := range e.opts.Audit.Query(ctx, audit.Filter{Tenant: e.tenant, Action: "export", Outcome: audit.OK}) {
		if err != nil {
			return fmt.Errorf("earlier exports are unknown: %w", err)
		}
		if record.Selector[string(e.whose.Kind)] != e.whose.Hashes() {
			record.Traces = slices.DeleteFunc(record.Traces, func(id ref.TraceID) bool { return !isNamed[id] })
		}
		if len(record.Traces) == 0 {
			continue
		}
		// A large export is many records, one after another.
		if record.Who != last.Who || record.Reason != last.Reason || record.TokenID != last.TokenID || last.Time.Sub(record.Time).Abs() > time.Minute {
			e.receipt.Exports = append(e.receipt.Exports, &contentdv1.EarlierExport{By: record.Who, Reason: record.Reason})
		}
		export := e.receipt.Exports[len(e.receipt.Exports)-1]
		export.At, export.Traces, last = timestamp(record.Time), export.Traces+uint32(len(record.Traces)), record
	}
	return nil
}

func (e *erasure) state(confirmed bool) string {
	switch r := e.receipt; {
	case !confirmed:
		return "preview"
	case len(e.problems) > 0:
		return "incomplete"
	case r.Matched == 0:
		return "no_match"
	case r.Pending > 0:
		return "hidden"
	case r.Held > 0:
		return "held"
	}
	return "deleted"
}
