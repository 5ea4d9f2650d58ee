"""What the examples run against: the real contentd, the fake model, and a trace backend that keeps what it gets.

$CONTENTD_EXAMPLES_BIN is a directory with contentd and the Go examples, built.
"""

import gzip
import json
import os
import socket
import subprocess
import sys
import threading
import time
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

EXAMPLES = Path(__file__).parent.parent


class Backend(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.bodies.append(gzip.decompress(body) if self.headers["Content-Encoding"] == "gzip" else body)
        self.send_response(200)
        self.send_header("Content-Type", "application/x-protobuf")
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass


class Stack:
    def __init__(self, env, bodies):
        self.env, self.bodies = env, bodies

    def run(self, *command, succeeds=True, **env):
        """Runs an example or a contentd command, and returns what it printed."""
        done = subprocess.run(
            command, cwd=EXAMPLES, env={**self.env, **env}, capture_output=True, text=True, timeout=120, check=False
        )
        assert (done.returncode == 0) == succeeds, done.stderr
        return done.stdout.strip()

    def trace(self, trace_id):
        return json.loads(self.run("contentd", "get", trace_id, "--json"))

    def forwarded(self, trace_id):
        """The spans of a trace that reached the backend."""
        return [
            span
            for body in self.bodies
            for resource in ExportTraceServiceRequest.FromString(body).resource_spans
            for scope in resource.scope_spans
            for span in scope.spans
            if span.trace_id.hex() == trace_id
        ]


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{probe.getsockname()[1]}"


def wait_until_ready(server, url):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for _ in range(300):
        assert server.poll() is None, "contentd exited"
        try:
            return direct.open(url, timeout=5).close()
        except OSError:
            time.sleep(0.1)
    pytest.fail("contentd did not become ready")


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    backend = ThreadingHTTPServer(("127.0.0.1", 0), Backend)
    backend.bodies = []
    threading.Thread(target=backend.serve_forever, daemon=True).start()
    grpc, http = free_address(), free_address()
    # A bare environment, so that no key, proxy or endpoint of the developer's is picked up.
    env = {
        "PATH": os.pathsep.join(
            [os.environ["CONTENTD_EXAMPLES_BIN"], str(Path(sys.executable).parent), os.environ["PATH"]]
        ),
        "CONTENTD_DATA_DIR": str(tmp_path_factory.mktemp("contentd")),
        "CONTENTD_SERVER": grpc,
    }
    serve = f"contentd serve --grpc-addr {grpc} --http-addr {http} --forward http://127.0.0.1:{backend.server_port}"
    with (
        subprocess.Popen(serve.split(), env=env) as server,
        subprocess.Popen([sys.executable, EXAMPLES / "fake_model.py", "0"], stdout=subprocess.PIPE, text=True) as model,
    ):
        try:
            wait_until_ready(server, f"http://{http}/readyz")
            endpoints = {
                "OPENAI_BASE_URL": model.stdout.readline().strip(),
                "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://{http}",
            }
            yield Stack({**env, **endpoints}, backend.bodies)
        finally:
            server.kill()
            model.terminate()
    backend.shutdown()
