package contentd

import (
	"context"

	"go.opentelemetry.io/otel/attribute"
)

// GuardrailSpan is a check of some content.
type GuardrailSpan struct{ *Span }

// Verdict is what a guardrail decided.
type Verdict struct {
	Blocked bool
	// Explanation is content: it may quote what was checked.
	Explanation string
}

// StartGuardrail starts a guardrail span, and sends what it checks now.
func (c *Client) StartGuardrail(ctx context.Context, name string, input any) (context.Context, *GuardrailSpan) {
	ctx, span := c.startOperation(ctx, "guardrail", name, present("guardrail.name", name))
	span.Record("guardrail.input", input)
	return ctx, &GuardrailSpan{span}
}

// Finish records the verdict and ends the span. A guardrail that blocks has not
// failed; call [Run.Stop] if that ends the run.
func (s *GuardrailSpan) Finish(verdict Verdict, err error) {
	defer s.End()
	s.Fail(err)
	if err == nil {
		s.SetAttributes(attribute.Bool("guardrail.blocked", verdict.Blocked))
	}
	if verdict.Explanation != "" {
		s.Record("guardrail.explanation", verdict.Explanation)
	}
}
