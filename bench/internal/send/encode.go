package send

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/klauspost/compress/gzip"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	"google.golang.org/protobuf/proto"

	contentdv1 "github.com/contentd/contentd/api/proto/contentd/v1"
	"github.com/contentd/contentd/bench/internal/load"
)

var resource = []load.Attribute{
	{Key: "service.name", Value: "bench-agent"},
	{Key: "service.version", Value: "1.4.2"},
	{Key: "deployment.environment.name", Value: "production"},
	{Key: "telemetry.sdk.name", Value: "opentelemetry"},
	{Key: "telemetry.sdk.language", Value: "python"},
}

func otlp(batch []*load.Span) ptraceotlp.ExportRequest {
	request := ptraceotlp.NewExportRequest()
	group := request.Traces().ResourceSpans().AppendEmpty()
	putAll(group.Resource().Attributes(), resource)
	scope := group.ScopeSpans().AppendEmpty()
	scope.Scope().SetName("opentelemetry.util.genai")
	for _, span := range batch {
		out := scope.Spans().AppendEmpty()
		out.SetTraceID(pcommon.TraceID(span.Trace))
		out.SetSpanID(pcommon.SpanID(span.ID))
		out.SetParentSpanID(pcommon.SpanID(span.Parent))
		out.SetName(span.Name)
		out.SetStartTimestamp(pcommon.NewTimestampFromTime(span.Start))
		out.SetEndTimestamp(pcommon.NewTimestampFromTime(span.End))
		putAll(out.Attributes(), span.Attributes)
		for _, payload := range span.Payloads {
			out.Attributes().PutStr(payload.Field, string(payload.Content))
		}
	}
	return request
}

func putAll(to pcommon.Map, attributes []load.Attribute) {
	for _, a := range attributes {
		if n, ok := a.Value.(int); ok {
			to.PutInt(a.Key, int64(n))
		} else {
			to.PutStr(a.Key, fmt.Sprint(a.Value))
		}
	}
}

func otlpProto(batch []*load.Span) ([]byte, error) { return otlp(batch).MarshalProto() }

func otlpJSON(batch []*load.Span) ([]byte, error) { return otlp(batch).MarshalJSON() }

func otlpGzip(batch []*load.Span) ([]byte, error) {
	plain, err := otlpProto(batch)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, err = w.Write(plain)
	err = errors.Join(err, w.Close())
	return out.Bytes(), err
}

func upload(batch []*load.Span) ([]byte, error) {
	request := &contentdv1.UploadRequest{Resource: asText(resource)}
	for _, span := range batch {
		out := &contentdv1.Span{
			TraceId: span.Trace.String(), SpanId: span.ID.String(), Name: span.Name,
			StartTimeUnixNano: uint64(span.Start.UnixNano()), EndTimeUnixNano: uint64(span.End.UnixNano()),
			Attributes: asText(span.Attributes),
		}
		if span.Parent != (load.SpanID{}) {
			out.ParentSpanId = span.Parent.String()
		}
		request.Spans = append(request.Spans, out)
		for _, payload := range span.Payloads {
			request.Payloads = append(request.Payloads, &contentdv1.Payload{
				TraceId: out.TraceId, SpanId: out.SpanId, Field: payload.Field, Content: payload.Content,
			})
		}
	}
	return proto.Marshal(request)
}

func asText(attributes []load.Attribute) map[string]string {
	text := make(map[string]string, len(attributes))
	for _, a := range attributes {
		text[a.Key] = fmt.Sprint(a.Value)
	}
	return text
}
