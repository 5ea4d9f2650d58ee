package spool

import (
	"cmp"
	"hash/crc32"
	"io/fs"
	"slices"
	"time"

	"github.com/contentd/contentd/internal/fault"
)

// Stream is the records of one segment.
type Stream struct {
	Owner
	// Attempts is for the flusher to count its failures in.
	Attempts int

	file    *file
	id      uint32
	extents []extent // the first is the owner's chunk
	size    int
	state   state
}

type state uint8

const (
	opened state = iota
	sealed
	taken
	released
	setAside
)

// extent is where a chunk's data is in the file.
type extent struct {
	offset      int64
	length, crc uint32
}

func (e extent) end() int64 { return e.offset + int64(e.length) }

func byID(a, b *Stream) int { return cmp.Compare(a.id, b.id) }

// Append adds what encode appends to its argument, which saves a copy. Nothing
// is durable until Sync. Full means that the file has grown, and the stream
// should be sealed so that the file can go.
func (st *Stream) Append(encode func([]byte) []byte) (full bool, err error) {
	f := st.file
	f.spool.mu.Lock()
	defer f.spool.mu.Unlock()
	if f.failure != nil {
		return false, f.failure
	}
	st.append(encode)
	return f.size() >= 4*f.spool.fileSize(), nil
}

func (st *Stream) append(encode func([]byte) []byte) {
	f, s := st.file, st.file.spool
	before := f.size()
	if f.pending == nil {
		if n := len(s.spare); n > 0 {
			f.pending, s.spare = s.spare[n-1], s.spare[:n-1]
		}
		f.pending = append(f.pending, make([]byte, blockHeaderSize)...)
		f.written = time.Now()
	}
	if start := len(f.pending); len(st.extents) > 1 && st.end() == f.size() {
		// The stream's last chunk can grow, which saves a read later.
		f.pending = encode(f.pending)
		last, added := &st.extents[len(st.extents)-1], f.pending[start:]
		last.length, last.crc = last.length+uint32(len(added)), crc32.Update(last.crc, castagnoli, added)
		st.size += len(added)
	} else {
		f.pending = encode(append(f.pending, make([]byte, chunkHeaderSize)...))
		st.index(f.pendingAt+int64(start+chunkHeaderSize), f.pending[start+chunkHeaderSize:])
	}
	index := len(st.extents) - 1
	putChunkHeader(f.pending[st.extents[index].offset-f.pendingAt-chunkHeaderSize:], st.id, uint32(index))
	f.charge(st.Tenant, f.size()-before)
}

func (st *Stream) index(offset int64, data []byte) {
	if len(st.extents) > 0 {
		st.size += len(data)
	}
	st.extents = append(st.extents, extent{offset, uint32(len(data)), crc32.Checksum(data, castagnoli)})
	st.file.chunks++
}

// Sync returns once everything appended to the streams so far is durable.
func (s *Spool) Sync(streams ...*Stream) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	// Note the ends first: others append while this waits, and need not be waited for.
	ends := make(map[*file]int64, 2)
	for _, st := range streams {
		ends[st.file] = max(ends[st.file], st.end())
	}
	var err error
	for f, end := range ends {
		err = cmp.Or(f.syncTo(end), err)
	}
	return err
}

func (st *Stream) end() int64 { return st.extents[len(st.extents)-1].end() }

// Seal ends the stream, and hands it to the flusher.
func (st *Stream) Seal() {
	f := st.file
	f.spool.mu.Lock()
	defer f.spool.mu.Unlock()
	st.state = sealed
	f.open--
	f.sealed = append(f.sealed, st)
	f.spool.settle(f)
}

// Read appends the stream's bytes to dst. After a disk failure they stop at the
// last append that was durable.
func (st *Stream) Read(dst []byte) ([]byte, error) {
	f := st.file
	f.spool.mu.Lock()
	extents := st.extents[1:]
	_ = f.syncTo(st.end()) // if it fails, so did the appends that it leaves out
	handle, synced, size := f.handle, f.synced, st.size
	f.spool.mu.Unlock()

	dst = slices.Grow(dst, size)
	for _, e := range extents {
		if e.end() > synced {
			break
		}
		if handle == nil {
			return nil, fs.ErrClosed
		}
		data := dst[len(dst) : len(dst)+int(e.length)]
		if _, err := handle.ReadAt(data, e.offset); err != nil {
			return nil, fault.Unavailable.Errorf("reading the spool: %w", err)
		}
		if crc32.Checksum(data, castagnoli) != e.crc {
			return dst, fault.Corrupt.Errorf("spool file %s fails its checksum at offset %d", f.name, e.offset)
		}
		dst = dst[:len(dst)+len(data)]
	}
	return dst, nil
}

// gone reports whether the stream has left memory or the spool.
func (st *Stream) gone() bool {
	st.file.spool.mu.Lock()
	defer st.file.spool.mu.Unlock()
	return st.file.streams[st.id] != st
}
