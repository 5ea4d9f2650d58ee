package intake

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	_ "google.golang.org/grpc/encoding/gzip" // without it, gRPC refuses a compressed call before its handler
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/status"

	"github.com/contentd/contentd/internal/fault"
)

// ReadTimeout bounds how long a body may take to arrive, since it holds memory meanwhile.
const ReadTimeout = time.Minute

// transportStream is what grpc-go's server stream offers beyond its public
// interface. RecvMsg would buffer a whole message before telling its size, so
// that no limit on memory could hold, and would then copy it twice.
type transportStream interface {
	ReadMessageHeader(header []byte) error
	Read(n int) (mem.BufferSlice, error)
	WriteStatus(*status.Status) error
}

// ReadGRPC is Read for the one message of the call that ctx belongs to.
func (g *Gate) ReadGRPC(ctx context.Context, tenant string, limit int, use func(body []byte) error) error {
	stream, ok := grpc.ServerTransportStreamFromContext(ctx).(transportStream)
	if !ok {
		return errors.New("this build's gRPC library does not give access to a call's bytes")
	}
	// The header is a flag for compression, then a length.
	var header [5]byte
	if err := stream.ReadMessageHeader(header[:]); err != nil {
		return fault.Invalid.Errorf("the call has no request message: %w", err)
	}
	size := int(binary.BigEndian.Uint32(header[1:]))
	timeout := time.AfterFunc(ReadTimeout, func() { _ = stream.WriteStatus(status.New(codes.Unavailable, "the message took too long to arrive")) })
	defer timeout.Stop()
	source := Source{Reader: &messageReader{stream, size}, Size: int64(size), Gzipped: header[0] != 0, Limit: limit}
	return g.Read(ctx, tenant, source, func(body []byte) error {
		timeout.Stop()
		return use(body)
	})
}

type messageReader struct {
	stream transportStream
	left   int
}

// Read takes a little at a time, so that gRPC's frame buffers are reused while they are still in cache.
func (r *messageReader) Read(p []byte) (int, error) {
	if r.left == 0 {
		return 0, io.EOF
	}
	frames, err := r.stream.Read(min(len(p), r.left, 256<<10))
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	n := frames.CopyTo(p)
	frames.Free()
	r.left -= n
	return n, err
}
