"""The app that the Python examples share. It knows nothing of contentd or of tracing."""

import json
import os
from collections.abc import Callable
from typing import Any

from openai import OpenAI

QUESTION = "Where is my order 88412? You can reach me at dana.whitfield@example.com."
TOOLS: Any = [
    {
        "type": "function",
        "function": {
            "name": "lookup_order",
            "description": "Finds an order by its number",
            "parameters": {"type": "object", "properties": {"order_id": {"type": "string"}}},
        },
    }
]


def lookup_order(order_id: str) -> dict[str, str]:
    return {"order_id": order_id, "status": "left the Leeds depot", "customer": "dana.whitfield@example.com"}


def answer(lookup: Callable[..., object] = lookup_order) -> str:
    """Answers QUESTION. $MODEL chooses the model, and STREAM=1 streams its replies."""
    client = OpenAI(
        base_url=os.environ.get("OPENAI_BASE_URL", "http://127.0.0.1:8099/v1"),
        api_key=os.environ.get("OPENAI_API_KEY", "unused"),
    )
    messages: Any = [
        {"role": "system", "content": "You are the support agent of a web shop."},
        {"role": "user", "content": QUESTION},
    ]
    while True:
        request: Any = {"model": os.environ.get("MODEL", "small"), "messages": messages, "tools": TOOLS}
        if os.environ.get("STREAM"):
            with client.chat.completions.stream(**request) as stream:
                reply: Any = stream.get_final_completion().choices[0].message
        else:
            reply = client.chat.completions.create(**request).choices[0].message
        if not reply.tool_calls:
            return str(reply.content)
        messages.append(reply.model_dump(include={"role", "content", "tool_calls"}, exclude_none=True))
        for call in reply.tool_calls:
            result = lookup(**json.loads(call.function.arguments))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": json.dumps(result)})
