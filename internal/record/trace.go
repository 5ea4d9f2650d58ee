package record

import (
	"bytes"
	"cmp"
	"hash/maphash"
	"slices"
	"time"

	"github.com/contentd/contentd/internal/ref"
)

// Trace is the records of one trace: those of one segment, or after Merge, all.
type Trace struct {
	ID       ref.TraceID
	Spans    []*Span
	Payloads []*Payload
}

// Ref is the reference of one of the trace's payloads.
func (t *Trace) Ref(p *Payload) ref.Ref { return ref.Ref{Trace: t.ID, Span: p.Span, Field: p.Field} }

// Payload returns the latest content for a field of a span, or nil.
func (t *Trace) Payload(span ref.SpanID, field string) *Payload {
	for _, p := range t.Payloads {
		if p.Span == span && p.Field == field && !p.Superseded {
			return p
		}
	}
	return nil
}

// Received returns when the trace's first and last records were received.
func (t *Trace) Received() (first, last time.Time) {
	for m := range t.Metadata {
		if first.IsZero() || m.Received.Before(first) {
			first = m.Received
		}
		if m.Received.After(last) {
			last = m.Received
		}
	}
	return first, last
}

// Metadata yields that of every span, then of every payload.
func (t *Trace) Metadata(yield func(*Metadata) bool) {
	for _, s := range t.Spans {
		if !yield(&s.Metadata) {
			return
		}
	}
	for _, p := range t.Payloads {
		if !yield(&p.Metadata) {
			return
		}
	}
}

// Merge joins a trace's segments, whose records it takes over. Delivery is at
// least once, so a span's latest record wins and equal payloads collapse; where
// a reference has had different contents, all but the latest are Superseded.
// Records stay in order of first arrival, whatever the order of the segments.
func Merge(id ref.TraceID, segments ...*Trace) *Trace {
	var spans []*Span
	var payloads []*Payload
	for _, s := range segments {
		spans = append(spans, s.Spans...)
		payloads = append(payloads, s.Payloads...)
	}
	slices.SortStableFunc(spans, func(a, b *Span) int { return a.Received.Compare(b.Received) })
	slices.SortStableFunc(payloads, func(a, b *Payload) int { return a.Received.Compare(b.Received) })
	return &Trace{ID: id, Spans: latestSpans(spans), Payloads: distinctPayloads(payloads)}
}

func latestSpans(spans []*Span) (latest []*Span) {
	at := make(map[ref.SpanID]int, len(spans))
	for _, s := range spans {
		if i, seen := at[s.ID]; seen {
			s.inherit(latest[i])
			latest[i] = s
			continue
		}
		at[s.ID] = len(latest)
		latest = append(latest, s)
	}
	return latest
}

// version is one of the contents that a reference has had.
type version struct {
	slot ref.Ref
	hash uint64
}

func distinctPayloads(payloads []*Payload) (distinct []*Payload) {
	latest := make(map[ref.Ref]int, len(payloads))
	// Content is hashed only where a reference has had more than one.
	superseded, seed := map[version]int{}, maphash.MakeSeed()
	for _, p := range payloads {
		slot := ref.Ref{Span: p.Span, Field: p.Field}
		i, found := latest[slot]
		if found && !p.equal(distinct[i]) {
			distinct[i].Superseded = true
			superseded[version{slot, distinct[i].hash(seed)}] = i
			i, found = superseded[version{slot, p.hash(seed)}]
			found = found && p.equal(distinct[i])
		}
		if found {
			p.inherit(&distinct[i].Metadata)
			distinct[i] = p
		} else {
			i, distinct = len(distinct), append(distinct, p)
		}
		latest[slot] = i
	}
	return distinct
}

func (p *Payload) equal(other *Payload) bool {
	return p.OriginalSize == other.OriginalSize && slices.EqualFunc(p.Parts, other.Parts, bytes.Equal)
}

func (p *Payload) hash(seed maphash.Seed) uint64 {
	sum := uint64(p.OriginalSize)
	for _, part := range p.Parts {
		sum = 31*sum + maphash.Bytes(seed, part)
	}
	return sum
}

// inherit keeps what only an earlier copy of the record said. An SDK's copy of a
// span has the error text that it keeps off the one that goes through the proxy.
func (s *Span) inherit(earlier *Span) {
	s.Metadata.inherit(&earlier.Metadata)
	if s.Failed && s.StatusMessage == "" {
		s.StatusMessage = earlier.StatusMessage
	}
	if len(earlier.Events) >= len(s.Events) {
		s.Events = earlier.Events
	}
}

func (m *Metadata) inherit(earlier *Metadata) {
	m.User, m.Conversation = cmp.Or(m.User, earlier.User), cmp.Or(m.Conversation, earlier.Conversation)
	if len(m.Resource) == 0 {
		m.Resource = earlier.Resource
	}
	has := m.Attributes.Map()
	m.Attributes = slices.Clip(m.Attributes)
	for _, a := range earlier.Attributes {
		if _, ok := has[a.Key]; !ok {
			m.Attributes = append(m.Attributes, a)
		}
	}
}
