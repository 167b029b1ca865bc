"""Invented repositories, and the installed commands."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

BIN = Path(sys.executable).parent
EXAMPLES = Path(__file__).parents[2] / "examples" / "patches"
UNCHECKED = "int copy(char *to, char *from, int len)\n{\n\tmemcpy(to, from, len);\n}\n"


def fix(number):
    guard = f"\tif (len < 0 || len > MAX_{number})\n\t\treturn -1;\n\tmemcpy"
    return UNCHECKED.replace("\tmemcpy", guard)


def make_repository(path, commits):
    """Each commit is a message, a file's name and its content. They are a day apart."""
    subprocess.run(["git", "init", "-q", "-b", "main", path], check=True)
    script = "".join(
        f"commit refs/heads/main\ncommitter bot <bot@example.org> {1704110400 + day * 86400} +0000\n"
        f"data {len(message.encode())}\n{message}\nM 100644 inline {name}\ndata {len(content)}\n{content}\n"
        for day, (message, name, content) in enumerate(commits)
    )
    subprocess.run(
        ["git", "-C", path, "fast-import", "--quiet"], input=script.encode(), check=True
    )
    return path


def history(fixes):
    for number in range(fixes):
        name = f"src/part{number % 50}/copy{number}.c"
        yield f"Add part {number}", name, UNCHECKED
        yield f"Check the length to prevent an overflow in {number}", name, fix(number)
        yield "Spell a word", "README", f"Hello {number}\n"


def command(*words, program="patchsift"):
    return subprocess.run(
        [BIN / program, *map(str, words)], capture_output=True, text=True, check=False
    )


def rows(*words):
    run = command(*words, "--format", "jsonl")
    assert run.returncode == 0, run.stderr
    return [json.loads(line) for line in run.stdout.splitlines()]


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in ["XDG_CACHE_HOME", "XDG_DATA_HOME"]:
        monkeypatch.setenv(name, str(tmp_path / "home"))
    for name in [name for name in os.environ if name.startswith("PATCHSIFT_")]:
        monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def repository(tmp_path):
    return make_repository(tmp_path / "repo", history(3))
