"""A support agent on the OpenAI client, to run under `contentd replay`.

It takes its tool results from the replay too, so it needs nothing else.
$QUESTION and $RESULT_PREFIX change what it sends, as a change to its code would.
"""

import json
import os
from pathlib import Path
from typing import Any

from openai import OpenAI
from openai.types.chat import ChatCompletionMessage

client = OpenAI()
tools = json.loads(Path(__file__).with_name("good.json").read_text())["tools"]


def ask(messages: list[Any]) -> ChatCompletionMessage:
    if os.environ.get("STREAM"):
        with client.chat.completions.stream(model="gpt-4o", messages=messages, tools=tools) as stream:
            return stream.get_final_completion().choices[0].message
    return client.chat.completions.create(model="gpt-4o", messages=messages, tools=tools).choices[0].message


def run_tool(name: str, arguments: str) -> str:
    return client.post(f"/tools/{name}", body=json.loads(arguments), cast_to=str)


def main() -> None:
    question = "Please refund the headphones from last week. My email is customer@example.com."
    messages: list[Any] = [
        {"role": "system", "content": "You are a support agent for an online shop."},
        {"role": "user", "content": os.environ.get("QUESTION", question)},
    ]
    while (reply := ask(messages)).tool_calls:
        messages.append(reply)
        for call in reply.tool_calls:
            if call.type == "function":
                result = os.environ.get("RESULT_PREFIX", "") + run_tool(call.function.name, call.function.arguments)
                messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
    print(reply.content)


if __name__ == "__main__":
    main()
