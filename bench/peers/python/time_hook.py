"""Times model calls through the completion hook that the environment names.

Reads a line for each trace from stdin: a JSON list of [inputs, outputs]. Prints
the nanoseconds that each call's span and hook took from its caller, and the
CPU time of the whole process, uploads included.
"""

import atexit
import json
import sys
import time
from typing import Any

from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.util.genai import types
from opentelemetry.util.genai.completion_hook import load_completion_hook

# Stands for the wait for the model, in which a hook's threads catch up.
PAUSE_SECONDS = 0.005

PARTS: dict[str, Any] = {
    "text": types.TextPart,
    "tool_call": types.ToolCallRequestPart,
    "tool_call_response": types.ToolCallResponsePart,
}


def messages(kind: Any, items: list[dict[str, Any]]) -> list[Any]:
    return [kind(**{**item, "parts": [PARTS[part["type"]](**part) for part in item["parts"]]}) for item in items]


def main() -> None:
    traces = [
        [(messages(types.InputMessage, inputs), messages(types.OutputMessage, outputs)) for inputs, outputs in calls]
        for calls in map(json.loads, sys.stdin)
    ]
    took: list[int] = []
    # Registered first, so that it runs after the hook's own flush at exit.
    atexit.register(lambda: print(json.dumps({"calls": took, "cpu": time.process_time_ns() - cpu_before})))
    hook = load_completion_hook()
    tracer = TracerProvider().get_tracer("bench")

    cpu_before = time.process_time_ns()
    for calls in traces:
        with tracer.start_as_current_span("invoke_agent", attributes={"gen_ai.operation.name": "invoke_agent"}):
            for inputs, outputs in calls:
                time.sleep(PAUSE_SECONDS)
                start = time.perf_counter_ns()
                with tracer.start_as_current_span("chat", attributes={"gen_ai.operation.name": "chat"}) as span:
                    hook.on_completion(inputs=inputs, outputs=outputs, system_instruction=[], span=span)
                took.append(time.perf_counter_ns() - start)


if __name__ == "__main__":
    main()
