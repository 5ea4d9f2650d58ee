package reader

import (
	"context"
	"errors"
	"iter"

	contentdv1 "github.com/contentd/contentd/api/proto/contentd/v1"
	"github.com/contentd/contentd/authz"
	"github.com/contentd/contentd/internal/catalog"
	"github.com/contentd/contentd/internal/fault"
	"github.com/contentd/contentd/internal/ledger"
	"github.com/contentd/contentd/internal/record"
)

// Each holds this many traces, or about this many bytes, for one audit record.
const (
	auditBatch      = 64
	auditBatchBytes = 256 << 20
)

// Each calls f, one call at a time and newest first, with every trace that the
// filter selects, and stops at f's first error. It needs the read scope. A trace
// is in the audit log, under action, before f sees it.
//
// Traces that it had to leave out do not stop it, but are an error at the end:
// fault.Corrupt for damaged ones, and fault.Unavailable if the catalog is behind.
func (r *Reader) Each(ctx context.Context, filter *contentdv1.Filter, action string, f func(*record.Trace) error) error {
	who, err := authz.Require(ctx, authz.Read)
	if err != nil {
		return err
	}
	s, err := r.selection(who, filter)
	if err != nil {
		return err
	}
	gaps, err := r.catchUp(ctx, who.Tenant)
	if err != nil {
		return err
	}
	var batch []*record.Trace
	var damage []error
	size, audited := 0, false
	handOver := func() error {
		event := s.event(action)
		for _, t := range batch {
			event.Traces = append(event.Traces, t.ID)
		}
		err := r.opts.Audit.Record(ctx, event)
		for i := 0; i < len(batch) && err == nil; i++ {
			err = f(batch[i])
		}
		batch, size, audited = nil, 0, true
		return err
	}
	for o, err := range r.opened(ctx, s) {
		switch {
		case err != nil:
			return err
		case o.damage != nil:
			damage = append(damage, o.damage)
		case o.trace != nil:
			batch, size = append(batch, o.trace), size+o.listed.ContentBytes
		}
		if len(batch) == auditBatch || size > auditBatchBytes {
			if err := handOver(); err != nil {
				return err
			}
		}
	}
	if len(batch) > 0 || !audited {
		err = handOver()
	}
	switch {
	case err == nil && len(damage) > 0:
		return fault.Corrupt.Errorf("%d damaged traces were left out, such as %w", len(damage), damage[0])
	case err == nil && len(gaps) > 0:
		return fault.Unavailable.Errorf("the result is incomplete: %s", gaps[0])
	}
	return err
}

// opened is a trace that the catalog listed, and what came of loading it.
type opened struct {
	listed *catalog.Trace
	// trace is nil if it is damaged, lacks the text, or is not there to be read.
	trace  *record.Trace
	damage error
	wait   func() error
}

// opened yields the selected traces in order, loading several ahead. It audits nothing.
func (r *Reader) opened(ctx context.Context, s *selection) iter.Seq2[*opened, error] {
	return func(yield func(*opened, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		var ahead []*opened
		next := func() bool {
			o := ahead[0]
			ahead = ahead[1:]
			err := o.wait()
			return yield(o, err) && err == nil
		}
		for listed, err := range r.visible(ctx, s) {
			if err != nil {
				yield(nil, err)
				return
			}
			o := &opened{listed: listed}
			o.wait = async(func() error { return r.open(ctx, s, o) })
			if ahead = append(ahead, o); len(ahead) == ledger.Parallel && !next() {
				return
			}
		}
		for len(ahead) > 0 {
			if !next() {
				return
			}
		}
	}
}

func (r *Reader) open(ctx context.Context, s *selection, o *opened) error {
	t, err := r.load(ctx, s.who, o.listed.ID, nil)
	switch {
	case errors.Is(err, fault.Corrupt):
		o.damage = err
	case errors.Is(err, fault.NotFound): // gone since it was listed, or its segment is yet to come
	case err != nil:
		return err
	case s.text == nil || s.text.foundIn(t):
		o.trace = t
	}
	return nil
}
