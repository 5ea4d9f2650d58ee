package inspect

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"net/http"
	"slices"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	contentdv1 "github.com/contentd/contentd/api/proto/contentd/v1"
	"github.com/contentd/contentd/internal/fault"
	"github.com/contentd/contentd/internal/httpapi"
	"github.com/contentd/contentd/internal/inspect/export"
	"github.com/contentd/contentd/internal/inspect/run"
	"github.com/contentd/contentd/internal/record"
)

const (
	// exportAction is what an erasure's receipt looks for in the audit log.
	exportAction = "export"
	chunkBytes   = 1 << 20
)

// Export streams traces as JSON Lines.
func (s *Service) Export(request *contentdv1.ExportRequest, stream grpc.ServerStreamingServer[contentdv1.ExportResponse]) error {
	out := bufio.NewWriterSize(chunkWriter{stream}, chunkBytes)
	totals, err := s.export(stream.Context(), request, out)
	if err = cmp.Or(err, out.Flush()); err != nil { // lines that are whole go out either way
		return err
	}
	return stream.Send(totals)
}

type chunkWriter struct {
	stream grpc.ServerStreamingServer[contentdv1.ExportResponse]
}

func (w chunkWriter) Write(p []byte) (int, error) {
	for chunk := range slices.Chunk(p, chunkBytes) {
		// gRPC may still read a message after Send returns.
		if err := w.stream.Send(&contentdv1.ExportResponse{Chunk: slices.Clone(chunk)}); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

// exportHTTP answers with the lines themselves. A failure after the first
// breaks the connection, so that a partial export cannot pass for a whole one.
func (s *Service) exportHTTP(w http.ResponseWriter, r *http.Request) error {
	request := &contentdv1.ExportRequest{}
	if err := httpapi.Decode(r, request); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/x-ndjson")
	body := &watchedWriter{Writer: w}
	_, err := s.export(r.Context(), request, body)
	if err != nil && body.written {
		panic(http.ErrAbortHandler)
	}
	return err
}

type watchedWriter struct {
	io.Writer
	written bool
}

func (w *watchedWriter) Write(p []byte) (int, error) {
	w.written = true
	return w.Writer.Write(p)
}

func (s *Service) export(ctx context.Context, request *contentdv1.ExportRequest, out io.Writer) (*contentdv1.ExportResponse, error) {
	filter, format := request.GetFilter(), request.GetFormat()
	switch {
	case (len(request.GetTraceIds()) == 0) == (proto.Size(filter) == 0):
		return nil, fault.Invalid.Errorf("give either trace ids or a filter, such as a user, a conversation or a time")
	case format != "" && format != "chat" && format != "full":
		return nil, fault.Invalid.Errorf("no such format: want chat or full")
	case format == "" && filter.GetUser()+filter.GetValue() != "": // a subject access request must leave nothing out
		format = "full"
	}
	totals := &contentdv1.ExportResponse{}
	writeChat := func(traces ...*record.Trace) error {
		lines, err := export.Chat(run.Build(traces...))
		if len(lines) == 0 {
			totals.TracesWithoutMessages += int32(len(traces)) //nolint:gosec // they are all in memory
		}
		for _, line := range lines {
			if _, err := out.Write(line); err != nil {
				return err
			}
		}
		return err
	}
	var turns []*record.Trace
	write := func(t *record.Trace) error {
		switch totals.Traces++; {
		case format == "full":
			return export.Full(out, t)
		case filter.GetConversation() == "":
			return writeChat(t)
		case len(turns) == maxTurns:
			return fault.TooLarge.Errorf("the conversation has over %d traces: narrow it by time, or export it in full", maxTurns)
		}
		turns = append(turns, t)
		return nil
	}

	for _, id := range request.GetTraceIds() {
		t, err := s.trace(ctx, id, exportAction)
		if err == nil {
			err = write(t)
		}
		if err != nil {
			return nil, err
		}
	}
	if len(request.GetTraceIds()) == 0 {
		if err := s.reader.Each(ctx, filter, exportAction, write); err != nil {
			return nil, err
		}
	}
	sortOldestFirst(turns)
	return totals, writeChat(turns...)
}
