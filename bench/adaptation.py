"""Simulates `train --adapt` on the validation projects: bench/adaptation.py CLONES.

An analyst judges each finding in the older half of a history, by whether data/fixes.csv
lists it. The model is adapted to those verdicts, and both models rank the newer half.
CLONES holds each repository as owner+name. patchsift must be on PATH.
"""

import bisect
import csv
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

DATA = Path(__file__).parents[1] / "data"


def table(name: str) -> list[dict[str, str]]:
    return list(csv.DictReader((DATA / name).read_text().splitlines()))


def scan(clone: str, project: dict[str, str], *options: str) -> list[dict[str, Any]]:
    command = ["patchsift", "scan", clone, "--all", "--format", "jsonl", *options]
    command += ["--range", project["head"], "--until", project["until"]]
    output = subprocess.run(command, capture_output=True, check=False).stdout
    return [json.loads(line) for line in output.splitlines()]


def figures(rows: list[dict[str, Any]], labels: dict[str, str]) -> list[float]:
    """r1, r5 and AUC, or nothing where there is no fix."""
    others = sorted(row["score"] for row in rows if row["commit"] not in labels)
    fixes = [row["score"] for row in rows if labels.get(row["commit"]) == "fix"]
    beaten = [bisect.bisect_left(others, score) / len(others) for score in fixes]
    shares = [[float(b > least) for b in beaten] for least in (0.99, 0.95)] + [beaten]
    return [statistics.fmean(share) for share in shares if fixes]


def main(clones: str, folder: Path) -> None:
    results = []
    for project in (
        row for row in table("projects.csv") if row["split"] == "validation"
    ):
        name = project["repo"]
        clone = f"{clones}/{project['clone_from'].replace('/', '+')}"
        labels = {r["sha"]: r["label"] for r in table("fixes.csv") if r["repo"] == name}
        rows = scan(clone, project, "--since", project["since"])
        middle = statistics.median_low(row["date"][:10] for row in rows)
        judged = [
            r["commit"] for r in rows if r["date"] < middle and r["confidence"] != "low"
        ]
        verdicts = [f"{clone},{sha},{labels.get(sha, 'other')}" for sha in judged]
        (folder / "verdicts.csv").write_text("\n".join(["repo,sha,label", *verdicts]))

        model, started = folder / name.replace("/", "+"), time.perf_counter()
        adapt = [
            "patchsift",
            "train",
            f"{folder}/verdicts.csv",
            "--adapt",
            f"--out={model}",
        ]
        said = subprocess.run(adapt, capture_output=True, text=True, check=False).stderr
        taken = time.perf_counter() - started
        is_adapted = f"Wrote {model}" in said
        before = after = figures([row for row in rows if row["date"] >= middle], labels)
        if is_adapted and before:
            after = figures(
                scan(clone, project, f"--since={middle}", f"--model={model}"), labels
            )
            results.append((before, after))
        outcome = "adapted" if is_adapted else "no gain" if "AUC" in said else "too few"
        change = ", ".join(f"{old:.3f} -> {new:.3f}" for old, new in zip(before, after))
        print(
            f"{name:36} {len(judged):4} verdicts, {taken:4.1f} s, {outcome}: {change}"
        )
    for at, figure in enumerate(["r1", "r5", "auc"]):
        old, new = (
            statistics.fmean(pair[side][at] for pair in results) for side in (0, 1)
        )
        print(
            f"{figure} over the {len(results)} adapted projects: {old:.3f} -> {new:.3f}"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], Path(scratch))
