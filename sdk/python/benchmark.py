"""Times what a completion hook call with a 30 KB history costs its caller, with contentd up and down.

    contentd serve &
    python sdk/python/benchmark.py

It uploads 60 MB to $CONTENTD_SERVER, and needs opentelemetry-util-genai.
"""

import logging
import socket
import statistics
import time

from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.util.genai import types

import contentd

CALLS = 2000
# An app waits on a model between calls; this still makes 200 a second.
PAUSE = 0.005


def make_history() -> list[types.InputMessage]:
    """60 messages, which come to 30 KB as JSON."""
    history = []
    for turn in range(20):
        result = str([{"item": f"café grinder {turn}-{i}", "price": 19.99 + i} for i in range(14)]).replace("'", '"')
        history += [
            types.InputMessage("user", [types.TextPart(f"What about order {turn}? " * 23)]),
            types.InputMessage("assistant", [types.ToolCallRequestPart({"order": turn}, "lookup", f"call_{turn}")]),
            types.InputMessage("tool", [types.ToolCallResponsePart(result, f"call_{turn}")]),
        ]
    return history


def measure(state: str) -> None:
    hook, tracer, history = contentd.CompletionHook(), TracerProvider().get_tracer("benchmark"), make_history()
    reply = [types.OutputMessage("assistant", [types.TextPart("It has shipped.")], "stop")]
    wall, cpu = [], []
    for _ in range(CALLS):
        span = tracer.start_span("chat small", attributes={"gen_ai.operation.name": "chat"})
        wall_start, cpu_start = time.perf_counter(), time.thread_time()
        hook.on_completion(inputs=history, outputs=reply, system_instruction=[], span=span)
        span.end()
        cpu.append(time.thread_time() - cpu_start)
        wall.append(time.perf_counter() - wall_start)
        time.sleep(PAUSE)
    size = getattr(span, "attributes", {})["gen_ai.input.messages_size"]
    for clock, times in (("wall", wall), ("CPU", cpu)):
        cuts = statistics.quantiles(times, n=100)
        print(f"{state:4} {size} bytes  {clock:4}  p50 {cuts[49] * 1e6:5.0f} µs  p99 {cuts[98] * 1e6:5.0f} µs")


def main() -> None:
    measure("up")
    if not contentd.flush():
        raise SystemExit("contentd did not take everything, so the figures above are not for a server that is up")
    logging.getLogger("contentd").disabled = True
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        contentd.configure(server=f"127.0.0.1:{unused.getsockname()[1]}")
        measure("down")
    if contentd.stats().dropped:
        raise SystemExit("calls were dropped, which is cheaper than queueing them")


if __name__ == "__main__":
    main()
