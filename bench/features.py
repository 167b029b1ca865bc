"""Each feature's time on one repository, for speed.py. It writes to the current folder."""

import http.client
import os
import shutil
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from commands import git_log, output, run, seconds, served

GIT = "`git log -p --no-merges`"
FORMATS = ["table", "jsonl", "csv", "html", "markdown", "sarif", "osv", "hashes"]
# A slower command is run once.
REPEATED_SECONDS = 3
NEURAL_COMMITS = 200
LARGEST_POST = 8 << 20


def write_labels(repo: Path) -> int:
    """Labels that are good for timing only: whether the subject says "fix"."""
    log = output("git", "-C", repo, "log", "--no-merges", "--format=%H %s").split("\n")
    rows = [f"{repo},{line.split()[0]},{'fix' in line.lower()}" for line in log]
    Path("labels.csv").write_text("\n".join(["repo,sha,label", *rows]))
    return len(rows)


def commands(repo: Path) -> Iterator[tuple[str, list[object]]]:
    """In an order in which each finds what it needs."""
    yield GIT, git_log(repo)
    yield "git-vuln-finder", ["git-vuln-finder", "-r", repo]
    scan = ["patchsift", "scan", repo]
    yield "`scan`", scan
    for model in ["fast", "multisem", "encoder", "espi"]:
        yield f"`scan --model {model}`", [*scan, "--model", model]
    for form in FORMATS:
        yield f"`scan --all --format {form}`", [*scan, "--all", "--format", form]

    yield "`scan` of the same as patch files", ["patchsift", "scan", "patches"]
    line = output("git", "-C", repo, "rev-list", "--first-parent", "HEAD").split()
    yield "`explain`", ["patchsift", "explain", repo, line[0]]
    old = line[len(line) // 5]
    missing = ["patchsift", "missing", repo, f"--range={old}..", f"--in={old}"]
    yield "`missing`, the last fifth", missing
    yield "`missing --all`, the last fifth", [*missing, "--all"]

    share = min(1, NEURAL_COMMITS / write_labels(repo))
    yield "`dataset`", ["patchsift", "dataset", "corpus", "--labels=labels.csv"]
    train: list[object] = ["patchsift", "train", "corpus", "--out=model"]
    yield "`train`", train
    brief = ["--epochs=1", f"--share={share}", f"--validation-share={share}"]
    for model in ["multisem", "espi"]:
        name = f"`train --model {model}`, an epoch of {NEURAL_COMMITS}"
        yield name, [*train, "--model", model, *brief]
    yield "`eval --split train`", ["patchsift", "eval", "corpus", "--split=train"]
    watch = 'patchsift watch add "$0" && patchsift watch run'
    yield "`watch add`, `watch run`", ["sh", "-c", watch, repo]
    for call in ["rank({!r})", "scan({!r})"]:
        program = f"import patchsift; list(patchsift.{call.format(str(repo))})"
        yield f"Python `{call[:4]}`", [sys.executable, "-c", program]


def forget(command: list[object]) -> None:
    """So that a second run does the work again."""
    if "dataset" in command:
        shutil.rmtree("corpus", ignore_errors=True)
    for path in Path().glob("w.db*"):
        path.unlink()


def posting_seconds(address: str, patches: list[bytes]) -> float:
    def post(some: list[bytes]) -> None:
        connection = http.client.HTTPConnection(address)
        for patch in some:
            connection.request("POST", "/api/score", patch)
            answer = connection.getresponse()
            assert answer.read() and answer.status == 200, answer.status

    started = time.perf_counter()
    with ThreadPoolExecutor(4) as clients:
        list(clients.map(post, [patches[start::4] for start in range(4)]))
    return time.perf_counter() - started


def timings(repo: Path, runs: int) -> Iterator[tuple[str, float]]:
    os.environ["PATCHSIFT_DB"] = "w.db"
    folder = Path("patches").resolve()
    run("git", "-C", repo, "format-patch", "--quiet", "--root", "-o", folder, "HEAD")
    for path in folder.iterdir():
        if b"\ndiff --git " not in path.read_bytes():
            path.unlink()
    for name, command in commands(repo):
        times: list[float] = []
        while len(times) < runs and sum(times) < REPEATED_SECONDS:
            forget(command)
            times.append(seconds(*command))
        yield name, min(times)
    patches = [path.read_bytes() for path in folder.iterdir()]
    with served() as (address, _):
        small = [patch for patch in patches if len(patch) <= LARGEST_POST]
        yield "`POST /api/score`, a patch each", posting_seconds(address, small)
