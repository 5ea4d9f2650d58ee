package otlp

import (
	"encoding/json"
	"errors"

	"go.opentelemetry.io/collector/pdata/plog/plogotlp"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"

	"github.com/contentd/contentd/internal/codec/jsonscan"
	"github.com/contentd/contentd/internal/fault"
)

// The limits on OTLP/JSON, checked before it is parsed. One level of an
// attribute's nesting is four of JSON.
const (
	maxJSONDepth   = 4*MaxDepth + 16
	maxJSONObjects = 1_000_000
)

// ProtoFromJSON converts an OTLP/JSON request to protobuf.
func ProtoFromJSON(signal Signal, body []byte) ([]byte, error) {
	extent := jsonscan.Value(body)
	switch {
	case extent.Depth > maxJSONDepth:
		return nil, errTooDeep
	case extent.Containers > maxJSONObjects:
		return nil, fault.TooLarge.Errorf("the request has more than %d JSON objects: send smaller batches", maxJSONObjects)
	}
	var request interface {
		UnmarshalJSON([]byte) error
		MarshalProto() ([]byte, error)
	} = ptraceotlp.NewExportRequest()
	if signal == Logs {
		request = plogotlp.NewExportRequest()
	}
	// The parser stops after one value, and would drop a second request in silence.
	if extent.End > 0 && jsonscan.SkipSpace(body, extent.End) == len(body) && request.UnmarshalJSON(body) == nil {
		return request.MarshalProto()
	}
	// The parser's own error quotes the text around the fault.
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(body, &struct{}{})); ok {
		return nil, fault.Invalid.Errorf("the body is not valid JSON, at byte %d", syntax.Offset)
	}
	return nil, fault.Invalid.Errorf("the JSON is not an OTLP %s request: check that ids are hex of the right length, and that each value has its field's type", signal.Name)
}
