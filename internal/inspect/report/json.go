package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/contentd/contentd/internal/terminal"
)

// JSON prints a reply with every field, so that an empty list is [] rather than missing.
func JSON(out io.Writer, reply proto.Message) error {
	data, err := protojson.MarshalOptions{UseProtoNames: true, EmitDefaultValues: true}.Marshal(reply)
	if err != nil {
		return err
	}
	var indented bytes.Buffer // protojson varies its spacing on purpose
	if err := json.Indent(&indented, data, "", "  "); err != nil {
		return err
	}
	_, err = fmt.Fprintln(out, terminal.JSON(indented.String()))
	return err
}
