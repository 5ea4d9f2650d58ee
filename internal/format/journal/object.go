package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/contentd/contentd/internal/fault"
	"github.com/contentd/contentd/internal/format/layout"
)

// MaxPutDelay bounds how long after its entry a segment's PUT may start. A
// writer that takes longer journals the segment again.
const MaxPutDelay = 5 * time.Minute

// Hour is the prefix of the objects put during the hour of t.
func Hour(t time.Time) string { return layout.Journal + t.UTC().Format("2006-01-02/15/") }

// Key names an object by the time of its PUT, its writer, and a number that the
// writer never uses twice. An object is never rewritten.
func Key(put time.Time, writer string, sequence uint64) string {
	return fmt.Sprintf("%s%s-%s-%d.jsonl.zst", Hour(put), put.UTC().Format("0405"), writer, sequence)
}

var encoder = sync.OnceValues(func() (*zstd.Encoder, error) {
	return zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<18))
})

// Encode makes an object: JSON Lines, compressed with zstd.
func Encode(entries []Entry) ([]byte, error) {
	var lines bytes.Buffer
	out := json.NewEncoder(&lines)
	for i := range entries {
		if err := out.Encode(&entries[i]); err != nil {
			return nil, fmt.Errorf("encoding a journal entry: %w", err)
		}
	}
	e, err := encoder()
	if err != nil {
		return nil, err
	}
	return e.EncodeAll(lines.Bytes(), nil), nil
}

// Decode yields an object's entries, and stops after an error.
func Decode(object []byte) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		lines, err := zstd.NewReader(bytes.NewReader(object), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(8<<20))
		if err != nil {
			yield(Entry{}, err)
			return
		}
		defer lines.Close()
		for in := json.NewDecoder(io.LimitReader(lines, 1<<30)); ; {
			var entry Entry
			switch err := in.Decode(&entry); {
			case errors.Is(err, io.EOF):
				return
			case err != nil:
				yield(Entry{}, fault.Corrupt.Errorf("damaged journal object: %w", err))
				return
			case entry.Version != Version:
				yield(Entry{}, fault.Corrupt.Errorf("the journal has format version %d: upgrade contentd to read it", entry.Version))
				return
			case !yield(entry, nil):
				return
			}
		}
	}
}
