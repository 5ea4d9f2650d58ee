"""The OpenAI client under OpenTelemetry's instrumentation, with no trace sampled. Prints the trace id.

OTEL_INSTRUMENTATION_GENAI_COMPLETION_HOOK=contentd python examples/python/with_hook.py
"""

import shop
from opentelemetry import trace
from opentelemetry.instrumentation.genai.openai import OpenAIInstrumentor
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.sampling import TraceIdRatioBased

import contentd

trace.set_tracer_provider(TracerProvider(sampler=TraceIdRatioBased(0)))
OpenAIInstrumentor().instrument()

# The hook has the model calls. These two add the user, and the tool's own span.
with contentd.agent("support", user="customer-17") as run:
    print(trace.format_trace_id(run.get_span_context().trace_id))
    shop.answer(contentd.tool(side_effect="read")(shop.lookup_order))
