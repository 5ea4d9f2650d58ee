"""The OpenAI client under OpenInference or traceAI, exporting to contentd's proxy. Prints the trace id.

    OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:4418 python examples/python/through_proxy.py openinference

Nothing here is particular to contentd: that variable is the whole integration.
"""

import argparse

import shop
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

parser = argparse.ArgumentParser()
parser.add_argument("instrumentation", choices=["openinference", "traceai"])

provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))

if parser.parse_args().instrumentation == "openinference":
    import openinference.instrumentation.openai

    openinference.instrumentation.openai.OpenAIInstrumentor().instrument(tracer_provider=provider)
else:
    import traceai_openai

    traceai_openai.OpenAIInstrumentor().instrument(tracer_provider=provider)

with provider.get_tracer("shop").start_as_current_span("support request") as request:
    print(trace.format_trace_id(request.get_span_context().trace_id))
    shop.answer()
