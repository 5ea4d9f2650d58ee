package run

import (
	"cmp"
	"slices"

	"github.com/contentd/contentd/internal/genai"
	"github.com/contentd/contentd/internal/genai/chat"
)

// builder turns spans into steps. It lasts for a run, so that history is
// recognised across traces.
type builder struct {
	parser
	history
	calls

	// shown has the key of every part and text that a step holds.
	shown map[uint64]bool

	// steps are those of the current trace, and inner its spans that stand for model calls.
	steps []*Step
	inner map[*Span]bool
}

func newBuilder() *builder {
	return &builder{
		parser:  parser{parts: map[partKey]chat.Document{}, tools: map[string][]chat.Definition{}, last: map[string]*parsedList{}},
		history: history{inputs: map[uint64]*Step{}, authors: map[uint64]*Step{}},
		shown:   map[uint64]bool{},
	}
}

func (b *builder) stepsOf(t *Trace) []*Step {
	b.steps, b.inner = nil, map[*Span]bool{}
	// Where no model call is traced, an agent's own record stands in for one.
	for _, stands := range []func(*Span) bool{isModelCall, isConversation} {
		for _, span := range t.Tree {
			if span.Depth == 0 {
				b.findInner(span, stands)
			}
		}
		if len(b.inner) > 0 {
			break
		}
	}
	for _, span := range t.Tree {
		if span.Depth == 0 {
			b.visit(span, "")
		}
	}
	return slices.DeleteFunc(b.steps, func(step *Step) bool { return !b.settle(step) })
}

func isModelCall(s *Span) bool { return s.Kind == Model && len(s.items()) > 0 }

func isConversation(s *Span) bool {
	return s.Kind == Agent && slices.ContainsFunc(s.items(), func(it item) bool {
		return slices.Contains([]genai.Role{genai.Messages, genai.Reply, genai.Transcript, genai.Input, genai.Output}, it.role)
	}) || slices.ContainsFunc(s.items(), func(it item) bool { return it.role == genai.Transcript })
}

// findInner marks the spans that stand for model calls. Layers of
// instrumentation often record one call twice, one span inside the other; the
// inner one is nearer to what the model saw, unless the outer has more structure.
// It returns the first such span at or under s that is not behind a tool.
func (b *builder) findInner(s *Span, stands func(*Span) bool) (first *Span) {
	var inside []*Span
	for _, child := range s.children {
		if found := b.findInner(child, stands); found != nil {
			inside = append(inside, found)
		}
	}
	switch {
	case s.Kind == Tool:
		return nil
	case stands(s) && len(inside) == 0:
	case stands(s) && len(inside) == 1 && slices.Contains(s.children, inside[0]) && hasMessages(s) && !hasMessages(inside[0]):
		delete(b.inner, inside[0])
	case len(inside) > 0:
		return inside[0]
	default:
		return nil
	}
	b.inner[s] = true
	return s
}

func hasMessages(s *Span) bool {
	return slices.ContainsFunc(s.items(), func(it item) bool { return it.role == genai.Messages })
}

// visit adds the steps of a span and its descendants. tool is the tool call that it is inside, if any.
func (b *builder) visit(s *Span, tool string) {
	items := s.items()
	var before, after []item
	switch name := cmp.Or(s.Find(genai.Tool), s.Name); {
	case b.inner[s]:
		b.modelCall(s, items)
	case s.Kind == Tool && name != tool, s.Kind == Retrieval: // a tool inside itself is the same call, traced twice
		if b.toolSpan(s, name, items) {
			tool = name
		}
	default:
		for _, it := range items {
			if slices.Contains([]genai.Role{genai.Reply, genai.Output, genai.Transcript, genai.ToolResult, genai.Unknown}, it.role) {
				after = append(after, it)
			} else {
				before = append(before, it)
			}
		}
		if len(s.children) == 0 && len(b.inner) > 0 && !slices.ContainsFunc(after, isTrailing) {
			before, after = append(before, after...), nil
		}
		b.addLoose(s, before)
	}
	for _, child := range s.children {
		b.visit(child, tool)
	}
	if i := slices.IndexFunc(after, isTrailing); i >= 0 {
		b.addTurns(s, b.read(after[i], chat.User).Messages, false)
		after = slices.Delete(after, i, i+1)
	}
	b.addLoose(s, after)
}

func (b *builder) add(step *Step) *Step {
	b.steps = append(b.steps, step)
	for _, m := range slices.Concat(step.Messages, step.Reply) {
		for _, part := range m.Parts {
			b.shown[part.Key] = true
		}
	}
	return step
}

// addTurns adds steps for messages that come with no model call of their own.
func (b *builder) addTurns(s *Span, messages []*chat.Message, recalled bool) {
	if rest := b.absorb(s, messages, recalled); len(rest) > 0 {
		b.add(&Step{Kind: Messages, Span: s, Name: s.Name, Messages: rest})
	}
}

// absorb gives tool results to their calls, and makes a step of each assistant
// message that no step holds. It returns the messages that are left at the end.
func (b *builder) absorb(s *Span, messages []*chat.Message, recalled bool) (rest []*chat.Message) {
	for _, m := range messages {
		switch m.Role {
		case chat.Tool:
			if b.answer(m) {
				continue
			}
		case chat.Assistant:
			if recalled {
				m = b.withoutEchoes(m)
			}
			if m != nil {
				step := b.add(&Step{Kind: Messages, Span: s, Name: s.Name, Messages: rest, Reply: []*chat.Message{m}, Recalled: recalled})
				b.ask(step)
				rest = nil
			}
			continue
		}
		rest = append(rest, m)
	}
	return rest
}
