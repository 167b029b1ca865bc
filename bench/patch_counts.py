"""Compares the line counts that patchsift reads with those of `git apply --numstat`.

Usage: bench/patch_counts.py FOLDER..., such as the debian/patches of source packages.
patchsift must be on PATH.
"""

import collections
import json
import subprocess
import sys
from pathlib import Path


def by_git(patch: Path) -> list[int] | None:
    # Outside any repository, where git would pass over paths in other folders.
    command = ["git", "-C", "/", "apply", "--numstat", "-p0", str(patch.resolve())]
    run = subprocess.run(command, capture_output=True, check=False)
    counts = [line.replace(b"-", b"0").split(b"\t") for line in run.stdout.splitlines()]
    sums = [sum(int(count[side]) for count in counts) for side in (0, 1)]
    return sums if run.returncode == 0 else None


def main(folders: list[str]) -> None:
    outcomes: collections.Counter[str] = collections.Counter()
    for folder in folders:
        command = ["patchsift", "scan", folder, "--all", "--format", "jsonl"]
        run = subprocess.run(command, capture_output=True, text=True, check=False)
        for line in run.stderr.splitlines():
            if line.startswith("error"):
                outcomes["refused"] += 1
                print(line)
        files: dict[str, list[dict]] = collections.defaultdict(list)
        for row in map(json.loads, run.stdout.split("\n")[:-1]):
            files[row["source"]] += row["files"]
        for source, own in files.items():
            ours = [sum(file[key] or 0 for file in own) for key in ("added", "removed")]
            theirs = by_git(Path(source))
            if theirs and theirs != ours:
                print(f"{source}: {ours}, and git has {theirs}")
            outcomes[
                "git refuses" if not theirs else "equal" if theirs == ours else "differ"
            ] += 1
    print(f"{len(folders)} folders: {dict(outcomes)}")


if __name__ == "__main__":
    main(sys.argv[1:])
