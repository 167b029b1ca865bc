"""Runs and times programs for the benchmarks."""

import contextlib
import os
import subprocess
import time
from collections.abc import Iterator, Sequence


def run(*words: object, check: bool = True) -> subprocess.CompletedProcess[str]:
    command = list(map(str, words))
    return subprocess.run(command, capture_output=True, errors="replace", check=check)


def output(*words: object) -> str:
    return run(*words).stdout.strip()


def git_log(repo: object) -> list[object]:
    return ["git", "-C", repo, "log", "-p", "--no-merges"]


def seconds(*words: object) -> float:
    started = time.perf_counter()
    subprocess.run(
        list(map(str, words)),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        check=True,
    )
    return time.perf_counter() - started


def cpu_seconds(*words: object) -> float:
    before = os.times()
    seconds(*words)
    return sum(os.times()[2:4]) - sum(before[2:4])


def best_of(runs: int, commands: Sequence[Sequence[object]]) -> list[float]:
    """Each command's least time. They take turns, so that a busy spell slows all alike."""
    rounds = [[seconds(*command) for command in commands] for _ in range(runs)]
    return [min(times) for times in zip(*rounds, strict=True)]


@contextlib.contextmanager
def served() -> Iterator[tuple[str, int]]:
    """The address and the process id. The server ends by `kill -9`."""
    command = ["patchsift", "serve", "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            yield server.stderr.readline().split("//")[1].strip(), server.pid
        finally:
            server.kill()
