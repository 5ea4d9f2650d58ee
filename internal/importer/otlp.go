package importer

import (
	"context"
	"fmt"

	"go.opentelemetry.io/collector/pdata/plog/plogotlp"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	"google.golang.org/grpc"

	"github.com/contentd/contentd/internal/fault"
	"github.com/contentd/contentd/internal/ref"
)

// The JSON decoder's own errors quote content.
const badJSON = "not valid OTLP/JSON %s: check that ids are hex of the right length, and that each attribute has a key and a typed value"

func (im *Importer) sendJSONTraces(ctx context.Context, data []byte) ([]ref.TraceID, error) {
	request := ptraceotlp.NewExportRequest()
	if request.UnmarshalJSON(data) != nil {
		return nil, fault.Invalid.Errorf(badJSON, "traces")
	}
	return im.sendTraces(ctx, request)
}

func (im *Importer) sendJSONLogs(ctx context.Context, data []byte) ([]ref.TraceID, error) {
	request := plogotlp.NewExportRequest()
	if request.UnmarshalJSON(data) != nil {
		return nil, fault.Invalid.Errorf(badJSON, "logs")
	}
	return im.sendLogs(ctx, request)
}

// sendProtobuf tells traces from logs by decoding: the fields of a span and of
// a log record have different wire types.
func (im *Importer) sendProtobuf(ctx context.Context, data []byte) ([]ref.TraceID, error) {
	if request := ptraceotlp.NewExportRequest(); request.UnmarshalProto(data) == nil && request.Traces().SpanCount() > 0 {
		return im.sendTraces(ctx, request)
	}
	if request := plogotlp.NewExportRequest(); request.UnmarshalProto(data) == nil && request.Logs().LogRecordCount() > 0 {
		return im.sendLogs(ctx, request)
	}
	return nil, fault.Invalid.Errorf("neither OTLP traces nor OTLP logs in protobuf")
}

func (im *Importer) sendTraces(ctx context.Context, request ptraceotlp.ExportRequest) (ids []ref.TraceID, err error) {
	reply, err := retry(ctx, im, func(from grpc.CallOption) (ptraceotlp.ExportResponse, error) {
		return ptraceotlp.NewGRPCClient(im.Conn).Export(ctx, request, from)
	})
	if err != nil {
		return nil, err
	}
	for _, resource := range request.Traces().ResourceSpans().All() {
		for _, scope := range resource.ScopeSpans().All() {
			for _, span := range scope.Spans().All() {
				ids = appendValid(ids, ref.TraceID(span.TraceID()))
			}
		}
	}
	return ids, rejection(reply.PartialSuccess().RejectedSpans(), "spans", reply.PartialSuccess().ErrorMessage())
}

func (im *Importer) sendLogs(ctx context.Context, request plogotlp.ExportRequest) (ids []ref.TraceID, err error) {
	reply, err := retry(ctx, im, func(from grpc.CallOption) (plogotlp.ExportResponse, error) {
		return plogotlp.NewGRPCClient(im.Conn).Export(ctx, request, from)
	})
	if err != nil {
		return nil, err
	}
	for _, resource := range request.Logs().ResourceLogs().All() {
		for _, scope := range resource.ScopeLogs().All() {
			for _, log := range scope.LogRecords().All() {
				ids = appendValid(ids, ref.TraceID(log.TraceID()))
			}
		}
	}
	return ids, rejection(reply.PartialSuccess().RejectedLogRecords(), "log records", reply.PartialSuccess().ErrorMessage())
}

func appendValid(ids []ref.TraceID, id ref.TraceID) []ref.TraceID {
	if id.IsZero() {
		return ids
	}
	return append(ids, id)
}

func rejection(count int64, what, why string) error {
	if count == 0 {
		return nil
	}
	return fmt.Errorf("the server refused %d of its %s: %s", count, what, why)
}
