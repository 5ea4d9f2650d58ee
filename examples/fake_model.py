"""A stand-in for OpenAI's chat completions API, so that the examples need no key and no network.

    python examples/fake_model.py [PORT]

Offered a tool, it calls it once; then it answers. Two model names misbehave:
`refusing` fails with an error that quotes the prompt, and `breaking` drops a stream midway.
"""

import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

ANSWER = "Order 88412 is on its way. Expect a tracking link to dana.whitfield@example.com by tonight."
# Short enough to split the email address between chunks.
CHUNK = 7
USAGE = {"prompt_tokens": 40, "completion_tokens": 20, "total_tokens": 60}


class Model(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        last = request["messages"][-1]
        if request["model"] == "refusing":
            error = {"message": f"Cannot help with: {last['content']}", "type": "invalid_request_error"}
            self.reply(400, "application/json", json.dumps({"error": error}))
            return
        message: dict[str, Any] = {"role": "assistant", "content": ANSWER}
        if request.get("tools") and last["role"] != "tool":
            function = {"name": request["tools"][0]["function"]["name"], "arguments": '{"order_id":"88412"}'}
            call = {"index": 0, "id": "call_1", "type": "function", "function": function}
            message = {"role": "assistant", "content": None, "tool_calls": [call]}
        finish = {"index": 0, "finish_reason": "stop" if message["content"] else "tool_calls"}
        head = {"id": "chatcmpl-1", "created": 1, "model": request["model"]}
        if not request.get("stream"):
            body = {**head, "object": "chat.completion", "choices": [{**finish, "message": message}], "usage": USAGE}
            self.reply(200, "application/json", json.dumps(body))
            return
        text = message["content"] or ""
        deltas = [{**message, "content": ""}, *({"content": text[i : i + CHUNK]} for i in range(0, len(text), CHUNK))]
        choices = [*({"index": 0, "delta": delta} for delta in deltas), {**finish, "delta": {}}]
        chunks: list[dict[str, Any]] = [{**head, "object": "chat.completion.chunk", "choices": [c]} for c in choices]
        chunks[-1]["usage"] = USAGE
        events = [f"data: {data}\n\n" for data in (*map(json.dumps, chunks), "[DONE]")]
        unsent = len("".join(events[-3:])) if request["model"] == "breaking" and text else 0
        self.reply(200, "text/event-stream", "".join(events), unsent)

    def reply(self, status: int, content_type: str, body: str, unsent: int = 0) -> None:
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(body[: len(body) - unsent].encode())


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1]) if len(sys.argv) > 1 else 8099), Model)
    print(f"http://127.0.0.1:{server.server_port}/v1", flush=True)
    server.serve_forever()
