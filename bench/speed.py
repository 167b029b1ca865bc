"""Times every feature on each clone, beside `git log -p`, git-vuln-finder and PyTorch.

Needs Linux, clones that lack no object, and patchsift on PATH. `small` and `large` also need
git-vuln-finder on PATH and the Python package; `papers` needs what espi-reference.sh does.
"""

import argparse
import bisect
import contextlib
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import features
from commands import best_of, cpu_seconds, git_log, output, run

BENCH = Path(__file__).resolve().parent
Table = Iterator[Sequence[object]]


def count(clone: Path, tip: str = "HEAD") -> int:
    return int(output("git", "-C", clone, "rev-list", "--count", "--no-merges", tip))


def early(clone: Path, commits: int) -> Path:
    """The project as it stood after that many commits, or all of it."""
    line = output("git", "-C", clone, "rev-list", "--first-parent", "--reverse", "HEAD")
    tips = line.split()
    at = bisect.bisect_left(
        tips, commits, hi=len(tips) - 1, key=lambda tip: count(clone, tip)
    )
    copy = Path(tempfile.mkdtemp(dir=".")).resolve() / "repo"
    objects = output(
        "git",
        "-C",
        clone,
        "rev-parse",
        "--path-format=absolute",
        "--git-path",
        "objects",
    )
    run("git", "init", "--bare", "--initial-branch=main", copy)
    (copy / "objects/info/alternates").write_text(objects)
    run("git", "-C", copy, "update-ref", "refs/heads/main", tips[at])
    run("git", "-C", copy, "remote", "add", "origin", copy.as_uri())
    return copy


def histories(clones: list[Path], runs: int) -> Table:
    """Whole histories against git, and two threads against one."""
    yield ["Project", "Commits", "git", "Default", "`fast`", "Two threads against one"]
    for clone in clones:
        scan = ["patchsift", "scan", clone]
        fast = [*scan, "--model=fast"]
        commands = [git_log(clone)]
        commands += [[*one, f"--jobs={n}"] for n in (1, 2) for one in (scan, fast)]
        git, default_alone, fast_alone, default, quick = best_of(runs, commands)
        yield [
            clone.name,
            f"{count(clone):,}",
            f"{git:.1f} s",
            f"{default:.1f} s, {default / git:.2f}x",
            f"{quick:.1f} s, {quick / git:.2f}x",
            f"{default_alone / default:.2f}x; `fast` {fast_alone / quick:.2f}x",
        ]


def memory(command: list[object]) -> str:
    """The peak in MB of the program's own, and with the files that it maps."""
    own = total = 0
    quiet = subprocess.DEVNULL
    with subprocess.Popen(list(map(str, command)), stdout=quiet, stderr=quiet) as one:
        while one.poll() is None:
            status = Path(f"/proc/{one.pid}/status").read_text()
            sizes = dict(re.findall(r"(\w+):\s+(\d+) kB", status))
            own = max(own, int(sizes.get("RssAnon", 0)))
            total = max(total, int(sizes.get("VmHWM", 0)))
            time.sleep(0.01)
    return f"{own // 1000} MB ({total // 1000})"


def growth(clones: list[Path], runs: int) -> Table:
    """Time a commit and memory as the longest history grows. In brackets, with mapped packs."""
    yield ["Commits", "git", "Default", "`fast`"]
    for size in 10_000, 30_000, 100_000:
        repo = early(max(clones, key=count), size)
        scan: list[object] = ["patchsift", "scan", repo]
        commands, commits = [git_log(repo), scan, [*scan, "--model=fast"]], count(repo)
        yield [f"{commits:,}"] + [
            f"{1e6 * taken / commits:.0f} µs, {memory(command)}"
            for command, taken in zip(commands, best_of(runs, commands), strict=True)
        ]


def every_feature(clones: list[Path], runs: int, size: int) -> Table:
    """Seconds, and in brackets the ratio to git's."""
    repos = [early(clone, size) for clone in clones]
    yield [f"First {size:,} commits", *(clone.name for clone in clones)]
    columns = []
    for repo in repos:
        with contextlib.chdir(repo.parent):
            columns.append(dict(features.timings(repo, runs)))
    for name in columns[0]:
        cells = [(one[name], one[name] / one[features.GIT]) for one in columns]
        yield [name, *(f"{taken:.2f} ({ratio:.2f}x)" for taken, ratio in cells)]


def papers(clones: list[Path], runs: int) -> Table:
    """CPU time a commit on one core, PyTorch against patchsift."""
    yield ["Project", "E-SPI", "MultiSEM"]
    python = os.environ.get("PYTHON", sys.executable)
    for clone in clones:
        repo = early(clone, 3000)
        with contextlib.chdir(repo.parent):
            features.write_labels(repo)
            run("patchsift", "dataset", "c", "--labels=labels.csv", "--split=test")
            weights = BENCH.parent / "weights"
            report = output(
                BENCH / "espi-reference.sh", "c", weights / "espi.safetensors", 0, 0.1
            )
            espi = re.findall(r"total +(\S+) +(\S+)", report)[0]
            reference = [python, BENCH / "multisem_reference.py"]
            report = output(*reference, weights / "multisem.safetensors", "c", "test")
            commits, theirs = re.findall(r"(\d+) commits .*: (\S+) ms each", report)[0]
            ours = [
                "patchsift",
                "eval",
                "c",
                "--model=multisem",
                "-j1",
                "--bootstrap=0",
            ]
            taken = min(cpu_seconds(*ours) for _ in range(runs))
        pairs = [map(float, espi), (float(theirs), 1000 * taken / int(commits))]
        yield [clone.name] + [f"{a:.2f} and {b:.2f} ms, {a / b:.1f}x" for a, b in pairs]


PARTS: dict[str, Callable[[list[Path], int], Table]] = {
    "histories": histories,
    "growth": growth,
    "small": lambda clones, runs: every_feature(clones, runs, 300),
    "large": lambda clones, runs: every_feature(clones, runs, 10_000),
    "papers": papers,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", nargs="+", type=Path, metavar="CLONE")
    parser.add_argument("--only", action="append", choices=PARTS)
    parser.add_argument("--runs", type=int, default=3, help="the best one counts")
    arguments = parser.parse_args()
    clones = [clone.absolute() for clone in arguments.clones]
    for name in arguments.only or PARTS:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            print(f"\n## {name}\n")
            for number, row in enumerate(PARTS[name](clones, arguments.runs)):
                print("|", " | ".join(map(str, row)), "|", flush=True)
                if number == 0:
                    print("|---" * len(row) + "|")


if __name__ == "__main__":
    main()
