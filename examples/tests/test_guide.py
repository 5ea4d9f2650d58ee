"""Follows docs/instrumenting.md as a user would, outside the checkout."""

import re
import subprocess
import sys
from pathlib import Path

CLONE = Path(__file__).parents[2]


def blocks(section):
    """The code blocks of a section of the guide, by language."""
    text = (CLONE / "docs/instrumenting.md").read_text().split(f"\n## {section}\n")[1].split("\n## ")[0]
    return dict(re.findall(r"```(\w+)\n(.*?)```", text, re.S))


def shell(directory, *lines):
    subprocess.run(["bash", "-ec", "\n".join([f"CLONE='{CLONE}'", *lines])], cwd=directory, check=True)


def assert_readable(stack, trace_id):
    assert re.search(r"lookup_order.*88412.*shipped", shown := stack.run("contentd", "get", trace_id), re.S)
    assert "[EMAIL:" in shown
    assert "dana@example.com" not in shown


def test_a_separate_go_module(stack, tmp_path):
    guide = blocks("Go")
    (tmp_path / "main.go").write_text(guide["go"])
    shell(tmp_path, "go mod init example.com/app", guide["sh"], "go build -o app")
    assert_readable(stack, stack.run(tmp_path / "app"))


def test_a_fresh_virtual_environment(stack, tmp_path):
    guide = blocks("Python")
    (tmp_path / "app.py").write_text(guide["python"])
    shell(tmp_path, f"'{sys.executable}' -m venv venv", ". venv/bin/activate", guide["sh"])
    assert_readable(stack, stack.run(tmp_path / "venv/bin/python", tmp_path / "app.py"))
