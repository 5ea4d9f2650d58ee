// The Vercel AI SDK, exporting to contentd's proxy. Prints the trace id.
//
//   OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:4418 node examples/vercel-ai/app.js
//
// Nothing here is particular to contentd: that variable is the whole integration.
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { BatchSpanProcessor, NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import { generateText, stepCountIs, streamText, tool } from "ai";
import { z } from "zod";

const provider = new NodeTracerProvider({ spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter())] });
provider.register();

const models = createOpenAICompatible({
  name: "openai",
  baseURL: process.env.OPENAI_BASE_URL ?? "http://127.0.0.1:8099/v1",
  apiKey: process.env.OPENAI_API_KEY,
});

const request = {
  model: models(process.env.MODEL ?? "small"),
  system: "You are the support agent of a web shop.",
  prompt: "Where is my order 88412? You can reach me at dana.whitfield@example.com.",
  tools: {
    lookup_order: tool({
      description: "Finds an order by its number",
      inputSchema: z.object({ order_id: z.string() }),
      execute: async ({ order_id }) => ({ order_id, status: "left the Leeds depot", customer: "dana.whitfield@example.com" }),
    }),
  },
  stopWhen: stepCountIs(5),
  experimental_telemetry: { isEnabled: true, functionId: "support", metadata: { userId: "customer-17" } },
};

await provider.getTracer("shop").startActiveSpan("support request", async (span) => {
  console.log(span.spanContext().traceId);
  try {
    await (process.env.STREAM ? streamText(request).consumeStream() : generateText(request));
  } finally {
    span.end();
    await provider.shutdown();
  }
});
