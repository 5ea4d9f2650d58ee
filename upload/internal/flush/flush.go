// Package flush moves sealed streams from the spool to the bucket. The order is
// journal entry, segment, then release, so that a crash leaves at worst an entry
// with no segment or a segment put twice, and never content that retention
// cannot find.
package flush

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/contentd/contentd/internal/bucket"
	"github.com/contentd/contentd/internal/fault"
	"github.com/contentd/contentd/internal/journal"
	"github.com/contentd/contentd/internal/keyring"
	"github.com/contentd/contentd/internal/layout"
	"github.com/contentd/contentd/internal/segment"
	"github.com/contentd/contentd/internal/spool"
)

const (
	// A batch shares one journal object. Under light load, batches are an interval apart.
	batchSegments = 512
	batchBytes    = 32 << 20
	batchInterval = 2 * time.Second

	parallelPuts = 32
	// maxAttempts is how often a segment may fail, while the journal works, before it is set aside.
	maxAttempts = 5

	minBackoff = 250 * time.Millisecond
	maxBackoff = 5 * time.Second
)

// Options are what a Flusher needs.
type Options struct {
	Spool  *spool.Spool
	Bucket bucket.Bucket
	Keys   func(tenant string) *keyring.Tenant
	Log    *slog.Logger
	// Journaled is told of each journal object, and Stored of each segment, once it is put.
	Journaled func(key string, entries []journal.Entry)
	Stored    func(*journal.Entry)
	// SetAside is told of each segment that the bucket would not take.
	SetAside func()
}

// Flusher drains one spool.
type Flusher struct {
	Options
	writer   string
	sequence uint64
	// Scratch memory, for one segment at a time.
	records, compressed []byte
	skimmer             segment.Skimmer

	wake   chan struct{}
	urgent atomic.Bool
}

// New makes a Flusher, which does nothing until Run.
func New(o Options) *Flusher {
	return &Flusher{Options: o, writer: strings.ToLower(rand.Text()[:12]), wake: make(chan struct{}, 1)}
}

// Nudge says that there may be something to flush.
func (f *Flusher) Nudge() {
	select {
	case f.wake <- struct{}{}:
	default:
	}
}

// Hurry says that somebody waits for what is sealed.
func (f *Flusher) Hurry() {
	f.urgent.Store(true)
	f.Nudge()
}

// Run flushes until ctx ends. It never gives up on a failing bucket.
func (f *Flusher) Run(ctx context.Context) {
	var lastBatch time.Time
	var backoff time.Duration
	for {
		select {
		case <-ctx.Done():
			return
		case <-f.wake:
		}
		urgent := f.urgent.Swap(false)
		segments, size := f.Spool.Backlog()
		if segments == 0 || !urgent && segments < batchSegments && size < batchBytes && time.Since(lastBatch) < batchInterval {
			continue
		}
		lastBatch = time.Now()
		stored, err := f.flushBatch(ctx)
		if err != nil && stored == 0 && ctx.Err() == nil {
			if backoff < maxBackoff {
				f.Log.Warn("cannot flush to the bucket; the spool keeps everything, and flushing is tried again", "error", err)
			}
			backoff = min(max(2*backoff, minBackoff), maxBackoff)
			sleep(ctx, backoff)
		} else if backoff > 0 && stored > 0 {
			f.Log.Info("flushing to the bucket again")
			backoff = 0
		}
		if err != nil || urgent && stored < segments {
			f.urgent.Store(true)
		}
		f.Nudge()
	}
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// object is a segment that is ready to be put.
type object struct {
	stream *spool.Stream
	body   []byte
}

func (f *Flusher) flushBatch(ctx context.Context) (stored int, err error) {
	ctx, cancel := context.WithTimeout(ctx, journal.MaxPutDelay)
	defer cancel()
	streams, err := f.Spool.Take(batchSegments, batchBytes)
	objects, entries := make([]object, 0, len(streams)), make([]journal.Entry, 0, len(streams))
	for _, stream := range streams {
		body, entry, buildErr := f.build(stream)
		switch {
		case buildErr != nil:
			err = buildErr
			stream.Return()
		case body == nil:
			stream.Release()
		default:
			objects, entries = append(objects, object{stream, body}), append(entries, entry)
		}
	}
	if cap(f.records) > 4<<20 {
		f.records, f.compressed, f.skimmer = nil, nil, segment.Skimmer{}
	}
	if len(objects) == 0 {
		return 0, err
	}
	if err := f.putJournal(ctx, entries); err != nil {
		for _, o := range objects {
			o.stream.Return()
		}
		return 0, err
	}
	return f.putSegments(ctx, objects, entries)
}

// build makes a stream's object. It has no body if none of the stream was acknowledged or is readable.
func (f *Flusher) build(stream *spool.Stream) (body []byte, entry journal.Entry, err error) {
	f.records, err = stream.Read(f.records[:0])
	if errors.Is(err, fault.Corrupt) {
		stream.MarkDamaged(err) // what comes before the damage is whole
	} else if err != nil {
		return nil, entry, err
	}
	if len(f.records) == 0 {
		return nil, entry, nil
	}
	s, err := f.skimmer.Parse(f.records)
	if err != nil {
		stream.MarkDamaged(err)
		return nil, entry, nil
	}
	f.compressed = segment.Compress(f.compressed[:0], f.records)
	body = bytes.Clone(f.compressed)
	return body, journal.Describe(s, s.Name(f.Keys(stream.Tenant).NewContentHash()), len(body)), nil
}

func (f *Flusher) putJournal(ctx context.Context, entries []journal.Entry) error {
	body, err := journal.Encode(entries)
	if err != nil {
		return err
	}
	f.sequence++
	key := journal.Key(time.Now(), f.writer, f.sequence)
	if err := f.Bucket.Put(ctx, key, body); err != nil {
		return err
	}
	f.Journaled(key, entries)
	return nil
}

func (f *Flusher) putSegments(ctx context.Context, objects []object, entries []journal.Entry) (stored int, err error) {
	errs := make([]error, len(objects))
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(parallelPuts, len(objects)) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < len(objects); i = int(next.Add(1)) - 1 {
				errs[i] = f.putSegment(ctx, objects[i], &entries[i])
			}
		})
	}
	workers.Wait()
	for _, putErr := range errs {
		if putErr == nil {
			stored++
		} else {
			err = putErr
		}
	}
	return stored, err
}

func (f *Flusher) putSegment(ctx context.Context, o object, entry *journal.Entry) error {
	err := f.Bucket.Put(ctx, layout.Segment(entry.Tenant, entry.Trace, entry.Segment), o.body)
	if err == nil {
		f.Stored(entry)
		o.stream.Release()
		return nil
	}
	if o.stream.Attempts++; ctx.Err() != nil || o.stream.Attempts < maxAttempts && !errors.Is(err, bucket.ErrRefused) {
		o.stream.Return()
		return err
	}
	f.Log.Error("the bucket will not take a segment, so it is set aside in the spool and tried again later",
		"tenant", entry.Tenant, "trace_id", entry.Trace, "error", err)
	f.SetAside()
	o.stream.SetAside()
	return err
}
