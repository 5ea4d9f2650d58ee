package contentd_test

import (
	"context"
	"fmt"
	"log"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	contentd "github.com/contentd/contentd/sdk/go"
)

// An agent's loop, with a span for the run and for each step, model call and tool call.
func Example() {
	server := serve("tcp", "127.0.0.1:0") // In place of `contentd serve`.
	defer server.stop()
	client, err := contentd.New(contentd.Options{Server: server.address})
	if err != nil {
		panic(err)
	}

	ctx, run := client.StartAgent(context.Background(), contentd.Agent{Name: "support", User: "customer-17"})
	history := []contentd.Message{{Role: contentd.RoleUser, Text: "Where is order 88412?"}}
	for answered := false; !answered; {
		ctx, _ := run.NextStep(ctx)

		_, chat := client.StartChat(ctx, contentd.Chat{Provider: "openai", Model: "small", Messages: history})
		reply, err := askModel(history)
		chat.Finish(reply, err)
		history = append(history, reply.Message)

		for _, call := range reply.Message.ToolCalls {
			_, tool := client.StartTool(ctx, call)
			result := `{"status": "shipped"}`
			tool.Finish(result, nil)
			history = append(history, contentd.Message{Role: contentd.RoleTool, ToolCallID: call.ID, Text: result})
		}
		answered = len(reply.Message.ToolCalls) == 0
	}
	run.End()

	if err := client.Shutdown(context.Background()); err != nil {
		log.Print(err)
	}
	for _, span := range server.spans {
		fmt.Println(span.GetName())
	}
	// Output:
	// chat small
	// execute_tool lookup_order
	// agent.step
	// chat small
	// agent.step
	// invoke_agent support
}

func askModel(history []contentd.Message) (contentd.Reply, error) { //nolint:unparam // As a real client's would be.
	answer := contentd.Message{Role: contentd.RoleAssistant, Text: "It has shipped."}
	if len(history) == 1 {
		answer.Text, answer.ToolCalls = "", []contentd.ToolCall{{ID: "call_1", Name: "lookup_order", Arguments: `{"id": 88412}`}}
	}
	return contentd.Reply{Message: answer}, nil
}

// Record needs only a span's ids, so it works on one that is not sampled.
func ExampleClient_Record() {
	server := serve("tcp", "127.0.0.1:0") // In place of `contentd serve`.
	defer server.stop()
	client, err := contentd.New(contentd.Options{Server: server.address})
	if err != nil {
		panic(err)
	}
	ctx := trace.ContextWithSpanContext(context.Background(),
		trace.NewSpanContext(trace.SpanContextConfig{TraceID: trace.TraceID{15: 1}, SpanID: trace.SpanID{7: 2}}))

	reference, err := client.Record(ctx, "gen_ai.tool.call.result", map[string]any{"status": "shipped"}, attribute.String("user.id", "customer-17"))
	fmt.Println(reference, err)
	fmt.Println(client.Shutdown(ctx), server.contents("gen_ai.tool.call.result"))
	// Output:
	// contentd://00000000000000000000000000000001/0000000000000002/gen_ai.tool.call.result <nil>
	// <nil> [{"status":"shipped"}]
}
