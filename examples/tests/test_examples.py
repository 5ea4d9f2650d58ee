import json
import re

import pytest

EMAIL = "dana.whitfield@example.com"
PSEUDONYM = re.compile(r"\[EMAIL:[0-9a-f]+\]")
# From the system prompt, the question, the tool's definition, its result, and the answer.
CONTENT = ["support agent of a web shop", "Where is my order", "by its number", "Leeds depot", "tracking link"]
HOOK = {"OTEL_INSTRUMENTATION_GENAI_COMPLETION_HOOK": "contentd"}

WITH_HOOK = ("python", "python/with_hook.py")
PROXIED = {
    "openinference": ("python", "python/through_proxy.py", "openinference"),
    "traceai": ("python", "python/through_proxy.py", "traceai"),
    "vercel-ai": ("node", "vercel-ai/app.js"),
}
proxied = pytest.mark.parametrize("command", PROXIED.values(), ids=PROXIED)
streaming_and_not = pytest.mark.parametrize("stream", ["", "1"], ids=["whole", "streamed"])


def assert_stored(stack, trace_id):
    """The run is all there, redacted, and reads as a conversation."""
    trace = stack.trace(trace_id)
    stored = json.dumps(trace)
    assert [text for text in CONTENT if text not in stored] == []
    assert EMAIL not in stored
    assert len(set(PSEUDONYM.findall(stored))) == 1

    readable = stack.run("contentd", "get", trace_id)
    assert re.search(r"Where is my order.*lookup_order.*88412.*Leeds depot.*tracking link to \[EMAIL", readable, re.S)
    assert readable.count("Where is my order") == 1
    return trace


def spans_by_name(trace):
    return {span["name"]: span for span in trace["spans"]}


def test_go_agent(stack):
    spans = spans_by_name(assert_stored(stack, stack.run("go-agent")))
    assert spans["invoke_agent support"]["attributes"]["gen_ai.usage.input_tokens"] == "80"


def test_a_trace_crosses_a_queue(stack):
    trace = stack.trace(stack.run("go-queue"))
    spans = spans_by_name(trace)
    assert spans["invoke_agent refunds"]["parent_span_id"] == spans["execute_tool hand_off"]["span_id"]
    assert PSEUDONYM.search(spans["execute_tool issue_refund"]["status_message"])
    assert EMAIL not in json.dumps(trace)


@streaming_and_not
def test_the_hook_keeps_an_unsampled_run(stack, stream):
    trace_id = stack.run(*WITH_HOOK, STREAM=stream, **HOOK)
    spans = spans_by_name(assert_stored(stack, trace_id))
    root = spans["invoke_agent support"]["span_id"]
    assert spans["chat small"]["parent_span_id"] == spans["execute_tool lookup_order"]["parent_span_id"] == root
    assert spans["chat small"]["attributes"]["gen_ai.usage.output_tokens"] == "20"
    assert "gen_ai.output.partial" not in spans["chat small"]["attributes"]
    assert trace_id in stack.run("contentd", "search", "--user", "customer-17", "--json")


def test_a_broken_stream_leaves_a_marked_and_redacted_reply(stack):
    trace = stack.trace(stack.run(*WITH_HOOK, succeeds=False, STREAM="1", MODEL="breaking", **HOOK))
    [partial] = [span for span in trace["spans"] if "gen_ai.output.partial" in span["attributes"]]
    content = {p["field"]: p["content"] for p in trace["payloads"] if p["span_id"] == partial["span_id"]}
    assert "Leeds depot" in content["gen_ai.input.messages"]
    assert "tracking link to [EMAIL:" in content["gen_ai.output.messages"]
    assert "by tonight." not in content["gen_ai.output.messages"]


@proxied
@streaming_and_not
def test_the_proxy_swaps_content_for_references(stack, command, stream):
    trace_id = stack.run(*command, STREAM=stream)
    trace = assert_stored(stack, trace_id)

    forwarded = stack.forwarded(trace_id)
    assert len(forwarded) == len(trace["spans"]) >= 3
    assert [text for text in [*CONTENT, EMAIL] if text in str(forwarded)] == []
    references = {a.value.string_value for span in forwarded for a in span.attributes if a.key.endswith("_ref")}
    assert references
    assert references <= {payload["ref"] for payload in trace["payloads"]}
    assert stack.run("contentd", "get", min(references))


@pytest.mark.parametrize("command", [("go-agent",), WITH_HOOK, *PROXIED.values()], ids=["go", "hook", *PROXIED])
def test_an_error_that_quotes_the_prompt_is_redacted(stack, command):
    trace_id = stack.run(*command, succeeds=False, MODEL="refusing", **HOOK)
    trace = stack.trace(trace_id)
    assert any("Where is my order" in payload["content"] for payload in trace["payloads"])
    assert any(PSEUDONYM.search(span.get("status_message", "")) for span in trace["spans"])
    assert EMAIL not in json.dumps(trace) + str(stack.forwarded(trace_id))
