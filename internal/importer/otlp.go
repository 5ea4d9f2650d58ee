package importer

import (
	"context"
	"fmt"
	"strings"

	"go.opentelemetry.io/collector/pdata/plog/plogotlp"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	"google.golang.org/grpc"

	"github.com/contentd/contentd/internal/fault"
	"github.com/contentd/contentd/internal/ref"
)

// jsonFaults say what each operation of the JSON decoder wanted. Its own errors quote content.
var jsonFaults = [][2]string{
	{"ID.", "a trace or span id is not 32 or 16 hex digits (base64 is not OTLP/JSON)"},
	{"assertInteger", "a time, count or enum has a fraction or an exponent"},
	{"ReadEnum", "a kind, status or severity is neither its number nor its name"},
	{"ReadInt", "a count or an intValue is not a whole number"},
	{"ReadUint", "a time or a count is not a whole number"},
	{"ReadString", "a name, key or stringValue is not a string"},
	{"ReadBool", "a boolValue is not true or false"},
	{"ReadArray", "a list, such as attributes, is not an array"},
	{"ReadObject", `an attribute's value is bare, not an object such as {"stringValue": "…"}`},
}

func badJSON(err error) error {
	cause := "a field has a value of the wrong type"
	for _, known := range jsonFaults {
		if strings.HasPrefix(err.Error(), known[0]) {
			cause = known[1]
		}
	}
	return fault.Invalid.Errorf("not valid OTLP/JSON: %s", cause)
}

func (im *Importer) sendJSONTraces(ctx context.Context, data []byte) ([]ref.TraceID, error) {
	request := ptraceotlp.NewExportRequest()
	if err := request.UnmarshalJSON(data); err != nil {
		return nil, badJSON(err)
	}
	return im.sendTraces(ctx, request)
}

func (im *Importer) sendJSONLogs(ctx context.Context, data []byte) ([]ref.TraceID, error) {
	request := plogotlp.NewExportRequest()
	if err := request.UnmarshalJSON(data); err != nil {
		return nil, badJSON(err)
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
