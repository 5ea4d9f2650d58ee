// Package intake reads request bodies within limits: of size, before and after
// gzip; of memory, over all requests; and of concurrency and rate, by tenant.
// A size is checked before the bytes are read.
package intake

import (
	"context"
	"errors"
	"io"
	"math/bits"
	"sync"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/contentd/contentd/internal/fault"
)

const (
	// MaxPooledSize is the largest body whose buffer is used again.
	MaxPooledSize = 8 << 20

	// Each tenant may have this many requests under way, and start this many a second.
	maxConcurrent = 512
	maxRate       = 20_000

	// So many of a tenant's requests may wait for memory, each for so long.
	maxWaiting = 32
	maxWait    = 5 * time.Second
	// spareBytes is the memory for other requests while one of the largest size is under way.
	spareBytes = 24 << 20
)

var errBusy = fault.Unavailable.Errorf("too many bytes are being uploaded at once: retry shortly")

// Gate admits requests. It is safe for concurrent use.
type Gate struct {
	memory *semaphore.Weighted
	// share is the memory that one tenant may hold, which leaves some for the others.
	share   int64
	tenants sync.Map // name → *allowance
	buffers sync.Pool
	gunzips sync.Pool
}

type allowance struct {
	active, waiting atomic.Int64
	rate            *rate.Limiter
	memory          *semaphore.Weighted
}

// NewGate makes a gate for requests of up to maxSize bytes.
func NewGate(maxSize int) *Gate {
	return &Gate{memory: semaphore.NewWeighted(int64(maxSize) + spareBytes), share: int64(maxSize) + spareBytes/2}
}

// Source is a body that has not been read.
type Source struct {
	io.Reader
	// Size is that of the bytes on the wire, or -1 if it is not known.
	Size    int64
	Gzipped bool
	// Limit bounds the size, both on the wire and decompressed.
	Limit int
}

// Read passes a body to use, which must not keep it.
func (g *Gate) Read(ctx context.Context, tenant string, source Source, use func(body []byte) error) error {
	if source.Size > int64(source.Limit) {
		return fault.TooLarge.Errorf("the request has %d bytes, over the limit of %d", source.Size, source.Limit)
	}
	a := g.allowance(tenant)
	defer a.active.Add(-1)
	if a.active.Add(1) > maxConcurrent {
		return fault.Unavailable.Errorf("the tenant has more than %d requests under way: retry shortly", maxConcurrent)
	}
	if !a.rate.Allow() {
		return fault.Unavailable.Errorf("the tenant sends more than %d requests a second: send larger batches", maxRate)
	}
	b := body{gate: g, tenant: a}
	defer b.release()
	if err := b.read(ctx, source); err != nil {
		return err
	}
	return use(b.data)
}

func (g *Gate) allowance(tenant string) *allowance {
	a, ok := g.tenants.Load(tenant)
	if !ok {
		a, _ = g.tenants.LoadOrStore(tenant, &allowance{rate: rate.NewLimiter(maxRate, maxRate), memory: semaphore.NewWeighted(g.share)})
	}
	return a.(*allowance)
}

// body is a buffer, and the share of the gate's memory that it holds.
type body struct {
	gate   *Gate
	tenant *allowance
	data   []byte
	held   int
}

func (b *body) read(ctx context.Context, source Source) error {
	if source.Size >= 0 && !source.Gzipped {
		if err := b.grow(ctx, int(source.Size)); err != nil {
			return err
		}
		b.data = b.data[:source.Size]
		_, err := io.ReadFull(source, b.data)
		return readError(err)
	}
	reader := io.LimitReader(source, int64(source.Limit)+1)
	if source.Gzipped {
		gunzip, ok := b.gate.gunzips.Get().(*gzip.Reader)
		if !ok {
			gunzip = new(gzip.Reader)
		}
		defer b.gate.gunzips.Put(gunzip)
		if err := gunzip.Reset(reader); err != nil {
			return fault.Invalid.Errorf("the body is not gzip, though its encoding says so")
		}
		reader = gunzip
	}
	return b.readAll(ctx, reader, source.Limit)
}

func (b *body) readAll(ctx context.Context, reader io.Reader, limit int) error {
	for {
		if len(b.data) > limit {
			return fault.TooLarge.Errorf("the request is over the limit of %d bytes, once decompressed", limit)
		}
		if len(b.data) == b.held {
			if err := b.grow(ctx, min(max(4*b.held, 256<<10), limit+1)); err != nil {
				return err
			}
		}
		n, err := reader.Read(b.data[len(b.data):b.held])
		if b.data = b.data[:len(b.data)+n]; errors.Is(err, io.EOF) && len(b.data) <= limit {
			return nil
		} else if err != nil && !errors.Is(err, io.EOF) {
			return readError(err)
		}
	}
}

func readError(err error) error {
	if err == nil {
		return nil
	}
	if timeout, ok := errors.AsType[interface {
		error
		Timeout() bool
	}](err); ok && timeout.Timeout() {
		return fault.Unavailable.Errorf("the body took too long to arrive")
	}
	return fault.Invalid.Errorf("the body is cut short or damaged: %w", err)
}

// grow makes room for size bytes in all.
func (b *body) grow(ctx context.Context, size int) error {
	more := int64(size - b.held)
	if !b.acquire(ctx, b.tenant.memory, more) {
		return errBusy
	}
	if !b.acquire(ctx, b.gate.memory, more) {
		b.tenant.memory.Release(more)
		return errBusy
	}
	if b.held = size; size > cap(b.data) {
		b.data = append(b.gate.Buffer(size), b.data...)
	}
	return nil
}

func (b *body) acquire(ctx context.Context, memory *semaphore.Weighted, bytes int64) bool {
	if memory.TryAcquire(bytes) {
		return true
	}
	defer b.tenant.waiting.Add(-1)
	if b.tenant.waiting.Add(1) > maxWaiting {
		return false
	}
	// Two bodies that are both growing would wait for each other, so only briefly.
	wait := maxWait
	if b.held > MaxPooledSize {
		wait /= 10
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	return memory.Acquire(ctx, bytes) == nil
}

// Buffer returns an empty buffer with room for size bytes.
func (g *Gate) Buffer(size int) []byte {
	if size > MaxPooledSize {
		return make([]byte, 0, size)
	}
	if pooled, ok := g.buffers.Get().(*[]byte); ok && cap(*pooled) >= size {
		return (*pooled)[:0]
	}
	return make([]byte, 0, 1<<bits.Len(uint(max(size, 1)-1)))
}

func (b *body) release() {
	b.gate.memory.Release(int64(b.held))
	b.tenant.memory.Release(int64(b.held))
	b.gate.Recycle(b.data)
}

// Recycle takes back a buffer that is no longer in use.
func (g *Gate) Recycle(buffer []byte) {
	if cap(buffer) > 0 && cap(buffer) <= MaxPooledSize {
		g.buffers.Put(&buffer)
	}
}
