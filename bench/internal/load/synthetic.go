package load

import (
	"fmt"
	"strings"
)

var vocabulary = strings.Fields(`the a to of and in is for you your that it with on this be can not we I have will
	if or from as are please order refund flight account payment item return change cancel confirm policy booking
	customer number address delivery status price total before after would like need help check update request
	available reason method balance card option details thanks sorry only must each same first new other error
	value file test function result config parse field query index model cache string list default option`)

// Synthetic returns seeded conversations that stand in for real transcripts:
// about as many, as long and as repetitive, with personal data in them.
func Synthetic() (all []Conversation) {
	r := newRandom("synthetic")
	policy, instructions := r.prose(1100), r.prose(600)
	for i := range 500 {
		if i%11 == 0 {
			all = append(all, r.converse("synthetic-swe", instructions, 20+r.IntN(50), 95, r.code))
		} else {
			all = append(all, r.converse("synthetic-support", policy, 4+r.IntN(17), 50, r.order))
		}
	}
	return all
}

func (r random) converse(source, system string, turns, toolPercent int, result func() string) Conversation {
	messages := []message{
		{Role: "system", Content: system},
		{Role: "user", Content: r.prose(20) + "My email is " + r.email()},
	}
	for range turns {
		reply, next := message{Role: "assistant", Content: r.prose(10 + r.IntN(60))}, message{Role: "user", Content: r.prose(20)}
		if r.IntN(100) < toolPercent {
			id := fmt.Sprintf("call_%016x", r.Uint64())
			reply.ToolCalls = []toolCall{{id, function{r.pick("lookup", "update", "search"), fmt.Sprintf(`{"id": "W%07d"}`, r.IntN(1e7))}}}
			next = message{Role: "tool", ToolCallID: id, Content: result()}
		}
		messages = append(messages, reply, next)
	}
	return Conversation{Source: source, Messages: messages}
}

func (r random) word() string { return r.pick(vocabulary...) }

func (r random) prose(words int) string {
	var out strings.Builder
	for range words {
		out.WriteString(r.word() + r.pick(" ", " ", " ", " ", " ", " ", " ", " ", " ", ", ", ". ", ".\n"))
	}
	return out.String()
}

func (r random) email() string {
	return fmt.Sprintf("%s.%s%d@example.com", r.word(), r.word(), r.IntN(1e4))
}

func (r random) order() string {
	items := make([]map[string]any, 1+r.IntN(8))
	for i := range items {
		items[i] = map[string]any{"item_id": fmt.Sprint(r.IntN(1e9)), "title": r.prose(4), "price": float64(r.IntN(1e5)) / 100}
	}
	return string(marshal(map[string]any{
		"order_id": fmt.Sprintf("W%07d", r.IntN(1e7)), "date": fmt.Sprintf("2026-%02d-%02d", 1+r.IntN(12), 1+r.IntN(28)),
		"email": r.email(), "phone": fmt.Sprintf("+1 415 555 01%02d", r.IntN(100)), "items": items,
	}))
}

func (r random) code() string {
	var out strings.Builder
	for range 1 + r.IntN(30) {
		fmt.Fprintf(&out, "def %s_%s(self, %s=%d):\n    return self.%s[\"%s\"]  # %s\n\n",
			r.word(), r.word(), r.word(), r.IntN(100), r.word(), r.word(), r.prose(3))
	}
	return out.String()
}
