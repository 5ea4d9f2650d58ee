"""A fake Upload service, and a tracer provider whose sampling a test chooses."""

import concurrent.futures
import json
import os
import subprocess
import sys
import textwrap

import grpc
import pytest
from opentelemetry import trace
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider, sampling
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

import contentd
from contentd.v1.upload_pb2 import UploadRequest, UploadResponse, UploadResult


class FakeServer:
    def __init__(self, address="127.0.0.1:0", credentials=None):
        self.requests, self.tokens = [], []
        self.fail = lambda request: None
        upload = grpc.unary_unary_rpc_method_handler(
            self._upload, UploadRequest.FromString, UploadResponse.SerializeToString
        )
        self._server = grpc.server(
            concurrent.futures.ThreadPoolExecutor(4),
            [grpc.method_handlers_generic_handler("contentd.v1.UploadService", {"Upload": upload})],
            options=[("grpc.max_receive_message_length", 65 << 20)],
        )
        if credentials:
            port = self._server.add_secure_port(address, credentials)
        else:
            port = self._server.add_insecure_port(address)
        self.address = address if address.startswith("unix:") else f"127.0.0.1:{port}"
        self._server.start()

    def _upload(self, request, context):
        self.tokens.append(dict(context.invocation_metadata()).get("authorization"))
        if code := self.fail(request):
            context.abort(code, "as the test asked")
        self.requests.append(request)
        return UploadResponse(
            payloads=[UploadResult(error="not wanted" if p.field == "refused" else "") for p in request.payloads],
            spans=[UploadResult() for _ in request.spans],
        )

    def stop(self):
        self._server.stop(None).wait()

    @property
    def payloads(self):
        contentd.flush()
        return [payload for request in self.requests for payload in request.payloads]

    @property
    def spans(self):
        contentd.flush()
        return [span for request in self.requests for span in request.spans]

    def contents(self, field):
        return [payload.content for payload in self.payloads if payload.field == field]

    def json(self, field):
        return [json.loads(content) for content in self.contents(field)]


class Backend(sampling.Sampler):
    """What a trace backend would get. Nothing is sampled until a test says so."""

    def __init__(self):
        self.sampled, self.exporter = False, InMemorySpanExporter()

    def should_sample(self, *args, **kwargs):
        return (sampling.ALWAYS_ON if self.sampled else sampling.ALWAYS_OFF).should_sample(*args, **kwargs)

    def get_description(self):
        return "set by the test"

    @property
    def spans(self):
        return self.exporter.get_finished_spans()

    @property
    def text(self):
        return "".join(span.to_json() for span in self.spans)


@pytest.fixture(scope="session")
def _global_backend():
    backend = Backend()
    provider = TracerProvider(backend, Resource.create({"service.name": "shop"}))
    provider.add_span_processor(SimpleSpanProcessor(backend.exporter))
    trace.set_tracer_provider(provider)
    return backend


@pytest.fixture(autouse=True)
def backend(_global_backend):
    _global_backend.sampled = False
    _global_backend.exporter.clear()
    return _global_backend


@pytest.fixture
def serve():
    started = []

    def start(*args):
        started.append(FakeServer(*args))
        return started[-1]

    yield start
    contentd.flush()
    for server in started:
        server.stop()


@pytest.fixture
def server(serve):
    server = serve()
    contentd.configure(server=server.address)
    return server


@pytest.fixture
def run_app(server, tmp_path):
    """Runs a program in a process of its own, configured by the environment alone."""

    def run(source, **env):
        path = tmp_path / "app.py"
        path.write_text(textwrap.dedent(source))
        env = {**os.environ, "CONTENTD_SERVER": server.address, **env}
        done = subprocess.run([sys.executable, path], env=env, capture_output=True, text=True, timeout=90, check=False)
        assert done.returncode == 0, done.stderr
        return done

    return run
