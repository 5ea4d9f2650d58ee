package intake

import (
	"bytes"
	"compress/gzip"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/contentd/contentd/internal/fault"
)

func ignore([]byte) error { return nil }

func empty() Source { return Source{Reader: strings.NewReader(""), Limit: 1} }

func TestTheLimitIsExactInEveryEncoding(t *testing.T) {
	const limit = 300_000
	gate := NewGate(limit)
	for _, size := range []int{0, 1, limit, limit + 1} {
		body := bytes.Repeat([]byte("x"), size)
		var zipped bytes.Buffer
		w := gzip.NewWriter(&zipped)
		_, err := w.Write(body)
		require.NoError(t, err)
		require.NoError(t, w.Close())
		for name, source := range map[string]Source{
			"sized":   {Reader: bytes.NewReader(body), Size: int64(size)},
			"chunked": {Reader: iotest.DataErrReader(bytes.NewReader(body)), Size: -1},
			"gzip":    {Reader: &zipped, Size: int64(zipped.Len()), Gzipped: true},
		} {
			source.Limit = limit
			got := -1
			err := gate.Read(t.Context(), "acme", source, func(read []byte) error {
				got = bytes.Count(read, []byte("x"))
				return nil
			})
			if size > limit {
				require.ErrorIs(t, err, fault.TooLarge, name)
			} else {
				require.Equal(t, size, got, name)
			}
		}
	}
	require.True(t, gate.memory.TryAcquire(limit+spareBytes), "every request gave its memory back")
}

func TestSizeIsCheckedBeforeReading(t *testing.T) {
	source := Source{Reader: iotest.ErrReader(io.ErrNoProgress), Size: 11, Limit: 10}
	require.ErrorIs(t, NewGate(10).Read(t.Context(), "acme", source, ignore), fault.TooLarge)
}

func TestRateLimitIsPerTenant(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate := NewGate(1)
		for range maxRate {
			require.NoError(t, gate.Read(t.Context(), "acme", empty(), ignore))
		}
		require.ErrorContains(t, gate.Read(t.Context(), "acme", empty(), ignore), "requests a second")
		require.NoError(t, gate.Read(t.Context(), "other", empty(), ignore))
		time.Sleep(time.Second)
		require.NoError(t, gate.Read(t.Context(), "acme", empty(), ignore))
	})
}

func TestConcurrencyLimitIsPerTenant(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate, finish := NewGate(1), make(chan struct{})
		var requests sync.WaitGroup
		for range maxConcurrent {
			requests.Go(func() {
				_ = gate.Read(t.Context(), "acme", empty(), func([]byte) error {
					<-finish
					return nil
				})
			})
		}
		synctest.Wait()
		require.ErrorIs(t, gate.Read(t.Context(), "acme", empty(), ignore), fault.Unavailable)
		require.NoError(t, gate.Read(t.Context(), "other", empty(), ignore))
		close(finish)
		requests.Wait()
	})
}

func TestASlowLargeUploadStarvesNoOtherTenant(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const size = 40 << 20
		gate := NewGate(size)
		stalled, sender := io.Pipe()
		var requests sync.WaitGroup
		for range 3 {
			requests.Go(func() { _ = gate.Read(t.Context(), "acme", Source{Reader: stalled, Size: size, Limit: size}, ignore) })
		}
		synctest.Wait()
		start := time.Now()
		require.NoError(t, gate.Read(t.Context(), "other", Source{Reader: strings.NewReader("x"), Size: 1, Limit: size}, ignore))
		require.Zero(t, time.Since(start))
		require.NoError(t, sender.Close())
		requests.Wait()
	})
}
