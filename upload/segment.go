package upload

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/contentd/contentd/internal/format/segment"
	"github.com/contentd/contentd/internal/record"
	"github.com/contentd/contentd/internal/spool"
	"github.com/contentd/contentd/upload/internal/parts"
)

// openSegment is a segment that is being written. Its records are in the spool;
// memory holds only what it takes to recognise repeats.
type openSegment struct {
	set    *openSegments
	stream *spool.Stream
	opened time.Time

	due       atomic.Int64 // when to seal, in Unix nanoseconds
	held      atomic.Int64 // bytes of memory
	trimOrder int64        // guarded by set.trimming

	mu            sync.Mutex
	table         *parts.Table // nil once sealed
	resources     map[string]int
	resourceBytes int
	clock         time.Time
	size, largest int
	ended         bool // by its root span, or by its sender's word
}

func newOpenSegment(set *openSegments, owner spool.Owner, now time.Time) *openSegment {
	s := &openSegment{
		set: set, stream: set.spool.Start(owner), opened: now,
		table: parts.NewTable(set.cache), resources: map[string]int{},
	}
	s.due.Store(now.Add(maxIdle).UnixNano())
	return s
}

// draft is one item's records, on their way into a segment.
type draft struct {
	resource []byte
	parts    [][]byte
	records  []byte
}

func (d *draft) reset() {
	clear(d.parts)
	*d = draft{parts: d.parts[:0], records: d.records[:0]}
}

// resourceNumber adds a sender's resource to the draft, unless the segment has it.
func (s *openSegment) resourceNumber(d *draft, resource []byte) int {
	number, known := s.resources[string(resource)]
	if !known && resource != nil {
		number, d.resource = len(s.resources)+1, resource
		s.resources[string(resource)] = number
		s.resourceBytes += len(resource)
	}
	return number
}

func (s *openSegment) addPayload(d *draft, p *record.Payload, resource int, split *parts.Split) {
	d.parts = append(d.parts, split.New...)
	s.largest = max(s.largest, p.OriginalSize)
	d.records = segment.AppendPayload(d.records, p, resource, split.Numbers)
}

// append spools a draft, and sets when the segment is to be sealed.
func (s *openSegment) append(d *draft, received time.Time) error {
	fileFull, err := s.stream.Append(func(b []byte) []byte {
		start := len(b)
		b = s.encode(b, d, received)
		s.size += len(b) - start
		return b
	})
	// A history that is larger than maxSize must not cost a segment for each call.
	if err != nil || fileFull || s.size > max(maxSize, 2*s.largest) {
		s.set.sealLocked(s)
		return err
	}
	wait := maxIdle
	if s.ended {
		wait = rootLinger
	}
	s.due.Store(min(received.Add(wait).UnixNano(), s.opened.Add(maxAge).UnixNano()))
	const overhead = 3072
	held := int64(overhead + s.table.Bytes + s.resourceBytes)
	s.set.bytes.Add(held - s.held.Swap(held))
	return nil
}

func (s *openSegment) encode(b []byte, d *draft, received time.Time) []byte {
	if s.size == 0 {
		b = segment.AppendHeader(b, s.stream.Tenant, s.stream.Trace, s.set.keyID)
	}
	// Concurrent requests can get here out of order, and the last to do so must read as the latest.
	if received.After(s.clock) {
		b, s.clock = segment.AppendClock(b, received), received
	}
	size := len(d.resource) + len(d.records)
	for _, part := range d.parts {
		size += len(part) + 8
	}
	if size > cap(b)-len(b) {
		b = slices.Grow(b, max(size, min(len(b), maxSize))) // append alone would add only a quarter
	}
	b = append(b, d.resource...)
	for _, part := range d.parts {
		b = segment.AppendPart(b, part)
	}
	return append(b, d.records...)
}
