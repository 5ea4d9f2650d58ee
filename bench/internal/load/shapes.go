package load

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Corpus makes loads of every shape from one set of conversations. Each load
// is the same on every call, apart from its times.
type Corpus struct {
	conversations []Conversation
	// text is every distinct message, from which new content is cut.
	text string
	// shrink divides the number of traces or turns in a load.
	shrink int
}

// NewCorpus returns a corpus whose loads are 1/shrink of their full size.
func NewCorpus(conversations []Conversation, shrink int) *Corpus {
	var text strings.Builder
	seen := map[string]bool{}
	for _, c := range conversations {
		for _, m := range c.Messages {
			if !seen[m.Content] {
				seen[m.Content] = true
				text.WriteString(m.Content + "\n")
			}
		}
	}
	return &Corpus{Every(shrink, conversations), text.String(), shrink}
}

// JSONLines gives the conversations as a transcript file.
func (c *Corpus) JSONLines() (lines []byte) {
	for _, conversation := range c.conversations {
		lines = append(append(lines, marshal(conversation)...), '\n')
	}
	return lines
}

// Transcripts has a trace for each conversation.
func (c *Corpus) Transcripts() Load {
	return newRandom("transcripts").play(c.conversations, wholeHistory)
}

// Support is Transcripts without the coding agents.
func (c *Corpus) Support() Load {
	return newRandom("support").play(slices.DeleteFunc(slices.Clone(c.conversations), Conversation.coding), wholeHistory)
}

// Coding is the rest of Transcripts.
func (c *Corpus) Coding() Load {
	coding := slices.DeleteFunc(slices.Clone(c.conversations), func(c Conversation) bool { return !c.coding() })
	return newRandom("coding").play(coding, wholeHistory)
}

// Sliding is Transcripts with only the first and the last 10 messages in a prompt.
func (c *Corpus) Sliding() Load { return newRandom("sliding").play(c.conversations, 10) }

// Tenfold is every tenth conversation, with each message ten times as long.
func (c *Corpus) Tenfold() Load {
	r := newRandom("tenfold")
	longer := Every(10, c.conversations)
	for i := range longer {
		messages := slices.Clone(longer[i].Messages)
		for j, m := range messages {
			messages[j].Content += c.cut(r, 9*len(m.Content))
		}
		longer[i].Messages = messages
	}
	return r.play(longer, wholeHistory)
}

// Fresh has 30 KB prompts that never repeat, ten to a trace.
func (c *Corpus) Fresh() Load {
	return c.traces("fresh", 300, func(r *run) {
		for range 10 {
			r.chat([][]byte{c.say(r.random, "user", 30_000).genAI("")}, c.say(r.random, "assistant", 100))
		}
	})
}

// SingleTurn has one model call in a trace, and one system prompt in all.
func (c *Corpus) SingleTurn() Load {
	system := c.say(newRandom("system"), "system", 2000).genAI("")
	return c.traces("single turn", 1500, func(r *run) {
		r.chat([][]byte{system, c.say(r.random, "user", 1000).genAI("")}, c.say(r.random, "assistant", 500))
	})
}

// Retrieval has four questions in a trace. Each finds five new documents,
// which are in its prompt and in no later one.
func (c *Corpus) Retrieval() Load {
	type document struct {
		ID      string  `json:"id"`
		Score   float32 `json:"score"`
		Content string  `json:"content"`
	}
	return c.traces("retrieval", 400, func(r *run) {
		var history [][]byte
		for range 4 {
			question, answer := c.say(r.random, "user", 200), c.say(r.random, "assistant", 600)
			var found [][]byte
			context := message{Role: "system"}
			for range 5 {
				d := document{fmt.Sprintf("doc-%d", r.IntN(1e6)), r.Float32(), c.cut(r.random, 2000)}
				found, context.Content = append(found, marshal(d)), context.Content+d.Content+"\n\n"
			}
			r.add("retrieval manuals", 200*time.Millisecond, []Attribute{{"gen_ai.operation.name", "retrieval"}},
				Payload{"gen_ai.retrieval.query.text", []byte(question.Content)},
				Payload{"gen_ai.retrieval.documents", jsonArray(found...)})
			history = append(history, question.genAI(""))
			r.chat(slices.Concat([][]byte{context.genAI("")}, history), answer)
			history = append(history, answer.genAI(""))
		}
	})
}

// Tiny has 100 tool calls in a trace, with 200-byte arguments and results.
func (c *Corpus) Tiny() Load {
	return c.traces("tiny", 400, func(r *run) {
		for range 100 {
			r.tool(c.call(r.random, 180), c.cut(r.random, 200))
		}
	})
}

// Turns is one trace of n model calls, each of which calls a tool and resends
// the whole history. A shorter one is the start of a longer one.
func (c *Corpus) Turns(n int) Load {
	return newRandom(fmt.Sprint(n, " turns")).play(c.toolLoop(n), wholeHistory)
}

// ManySpans is one trace of 10,000 spans and a root, with 8 messages of history in a prompt.
func (c *Corpus) ManySpans() Load { return newRandom("many spans").play(c.toolLoop(5000), 8) }

func (c *Corpus) toolLoop(turns int) []Conversation {
	r := newRandom("tool loop")
	messages := []message{c.say(r, "user", 2000)}
	for range max(1, turns/c.shrink) {
		reply, result := c.say(r, "assistant", 200), c.say(r, "tool", 1000)
		reply.ToolCalls = []toolCall{c.call(r, 60)}
		result.ToolCallID = reply.ToolCalls[0].ID
		messages = append(messages, reply, result)
	}
	return []Conversation{{Messages: messages}}
}

func (c *Corpus) traces(seed string, n int, record func(*run)) (traces Load) {
	r := newRandom(seed)
	for range max(1, n/c.shrink) {
		run := r.newRun("")
		record(run)
		traces = append(traces, run.end())
	}
	return traces
}

func (c *Corpus) call(r random, size int) toolCall {
	arguments := marshal(map[string]string{"query": c.cut(r, size)})
	return toolCall{fmt.Sprintf("call_%016x", r.Uint64()), function{r.pick("search", "read_file", "lookup"), string(arguments)}}
}

func (c *Corpus) say(r random, role string, size int) message {
	return message{Role: role, Content: c.cut(r, size)}
}

// cut returns about size bytes of text, in pieces from random places, so that
// no two results are alike.
func (c *Corpus) cut(r random, size int) string {
	var out strings.Builder
	for out.Len() < size {
		piece := c.text[r.IntN(len(c.text)):]
		out.WriteString(piece[:min(len(piece), size-out.Len(), 4000)])
	}
	return strings.ToValidUTF8(out.String(), "")
}
