"""Exit and fork, each in a real process."""

import os

import pytest

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


def test_exit_flushes_and_needs_no_tracer_provider(server, run_app):
    done = run_app(
        """
        import contentd
        with contentd.agent("support"):
            contentd.record_tool("a", "first")
            contentd.record_tool("b", "second")
        """,
        CONTENTD_TOKEN="abc",
    )
    assert server.contents("gen_ai.tool.call.arguments") == [b"first", b"second"]
    assert len({span.span_id for span in server.spans}) == 3
    assert len({span.trace_id for span in server.spans}) == 1
    assert (set(server.tokens), done.stderr) == ({"Bearer abc"}, "")


def test_a_dead_server_does_not_break_the_app(server, run_app):
    server.stop()
    done = run_app("import contentd; print(contentd.tool(lambda: 42)())")
    assert done.stdout == "42\n"
    assert "3 item(s) not uploaded" in done.stderr


def test_a_bad_setting_does_not_break_the_app(run_app):
    done = run_app("import contentd; print(contentd.tool(lambda: 42)())", CONTENTD_SERVER="nonsense")
    assert done.stdout == "42\n"
    assert "want host:port" in done.stderr


def test_the_uploading_thread_imports_nothing_that_a_fork_could_cut_short(run_app):
    done = run_app(
        """
        import sys, threading, contentd
        def audit(event, arguments):
            if event == "import" and threading.current_thread().name == "contentd":
                print(arguments[0])
        sys.addaudithook(audit)
        contentd.record_tool("t", "x")
        assert contentd.flush(30)
        """
    )
    assert done.stdout == ""


@needs_fork
def test_fork_in_mid_upload(server, run_app):
    run_app(
        """
        import os, sys, time, contentd
        for i in range(20):
            contentd.record_tool("t", f"parent {i}", "x" * 600_000)
            time.sleep(i / 2000)
            if (child := os.fork()) == 0:
                contentd.record_tool("t", f"child {i}")
                sys.exit(0 if contentd.flush(30) and contentd.stats().stored == 3 else 1)
            assert os.waitpid(child, 0)[1] == 0
        assert contentd.flush(30)
        """
    )
    expected = {f"{who} {i}".encode() for who in ("parent", "child") for i in range(20)}
    assert set(server.contents("gen_ai.tool.call.arguments")) == expected


@needs_fork
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_multiprocessing_workers_flush_when_they_end(server, run_app, method):
    run_app(
        f"""
        import multiprocessing, contentd
        if __name__ == "__main__":
            contentd.record_tool("t", "parent")
            assert contentd.flush()
            worker = multiprocessing.get_context("{method}").Process(target=contentd.record_tool, args=("t", "worker"))
            worker.start()
            worker.join()
        """
    )
    assert server.contents("gen_ai.tool.call.arguments") == [b"parent", b"worker"]
