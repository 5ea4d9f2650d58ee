package load

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Conversation is a chat transcript in OpenAI's format.
type Conversation struct {
	// Source names the data set. Those with "swe" in the name are coding agents.
	Source   string    `json:"source"`
	Model    string    `json:"model"`
	Messages []message `json:"messages"`
}

type message struct {
	Role       string     `json:"role"`
	Content    string     `json:"content"`
	ToolCalls  []toolCall `json:"tool_calls,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`
}

type toolCall struct {
	ID       string   `json:"id"`
	Function function `json:"function"`
}

type function struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

func (c Conversation) coding() bool { return strings.Contains(c.Source, "swe") }

// Read reads the conversations in dir's *.jsonl files.
func Read(dir string) ([]Conversation, error) {
	files, err := filepath.Glob(filepath.Join(dir, "*.jsonl"))
	if err != nil {
		return nil, err
	}
	var all []Conversation
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		for lines := json.NewDecoder(bytes.NewReader(data)); lines.More(); {
			var c Conversation
			if err := lines.Decode(&c); err != nil {
				return nil, fmt.Errorf("%s: %w", file, err)
			}
			all = append(all, c)
		}
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%s has no *.jsonl file with a conversation in it", dir)
	}
	return all, nil
}

// part is a piece of a message in the GenAI conventions.
type part struct {
	Type      string `json:"type"`
	ID        string `json:"id,omitempty"`
	Name      string `json:"name,omitempty"`
	Content   string `json:"content,omitempty"`
	Arguments any    `json:"arguments,omitempty"`
	Response  any    `json:"response,omitempty"`
}

// genAI gives the message in the GenAI conventions' form. Only an output
// message has a finish reason.
func (m message) genAI(finishReason string) []byte {
	parts := []part{}
	if m.Role == "tool" {
		parts = append(parts, part{Type: "tool_call_response", ID: m.ToolCallID, Response: m.Content})
	} else if m.Content != "" {
		parts = append(parts, part{Type: "text", Content: m.Content})
	}
	for _, call := range m.ToolCalls {
		var arguments any = call.Function.Arguments
		if raw := json.RawMessage(call.Function.Arguments); json.Valid(raw) {
			arguments = raw
		}
		parts = append(parts, part{Type: "tool_call", ID: call.ID, Name: call.Function.Name, Arguments: arguments})
	}
	return marshal(struct {
		Role         string `json:"role"`
		Parts        []part `json:"parts"`
		FinishReason string `json:"finish_reason,omitempty"`
	}{m.Role, parts, finishReason})
}

// marshal leaves <, > and & alone, as Python and JavaScript do.
func marshal(value any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err) // every value here is made of strings, numbers and valid JSON
	}
	return bytes.TrimSpace(out.Bytes())
}
