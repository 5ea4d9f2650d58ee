"""The real OpenAI client against `contentd replay`."""

import subprocess

import pytest
from conftest import EXAMPLES


@pytest.fixture(scope="module")
def replay(stack):
    trace = stack.run("contentd", "import", "replay/good.json")
    assert "customer@example.com" not in stack.run("contentd", "get", trace)

    def run(**env):
        command = ["contentd", "replay", trace, "--", "python", "replay/agent.py"]
        return subprocess.run(
            command, cwd=EXAMPLES, env={**stack.env, **env}, capture_output=True, text=True, timeout=120, check=False
        )

    return run


@pytest.mark.parametrize("stream", ["", "1"])
def test_the_agent_follows_the_record(replay, stream):
    done = replay(STREAM=stream)
    assert (done.returncode, done.stdout) == (0, "Your refund has been processed.\n"), done.stderr
    assert "The content is redacted" in done.stderr
    assert "Served 4 of 4 model replies, with no difference." in done.stderr


@pytest.mark.parametrize(
    ("change", "report"),
    [
        ({"QUESTION": "Please refund the speakers."}, "request 1 differs from the record at step 1 "),
        ({"RESULT_PREFIX": "Result: "}, "request 2 differs from the record at step 3 "),
    ],
)
def test_a_changed_prompt_is_reported_at_its_step(replay, change, report):
    done = replay(**change)
    assert done.returncode == 1
    assert "First difference: " + report in done.stderr
    assert next(iter(change.values())) in done.stderr
