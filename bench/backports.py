"""Checks `patchsift missing` against the backports that a release branch cites.

The branch is exported as a plain folder twice: at its tip, where each cited commit should be
`present`, and where it forked, where each is needed and so must not be cleared.
"""

import argparse
import json
import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

CITATION = re.compile(
    r"(?:cherry.picked from commit|Backport of)\s+([0-9a-f]{7,40})", re.IGNORECASE
)
CLEARED = ("present", "not-affected")


def git(clone: Path, *words: str) -> str:
    return subprocess.check_output(
        ["git", "-C", clone, *words], text=True, errors="replace"
    )


def statuses(
    args: argparse.Namespace, revisions: str, exported: str
) -> dict[str, dict]:
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(
            ["git", "-C", args.clone, "archive", exported]
        )
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        command = [
            args.patchsift,
            "missing",
            args.clone,
            "--range",
            revisions,
            "--in",
            folder,
        ]
        run = subprocess.run(
            [*command, "--all", "--format", "jsonl"],
            check=False,
            stdout=subprocess.PIPE,
        )
    if run.returncode not in (0, 3):
        raise SystemExit(run.returncode)
    return {row["commit"]: row for row in map(json.loads, run.stdout.splitlines())}


def report(name: str, rows: list[dict], counted: tuple[str, ...]) -> None:
    counts = Counter(row["status"] for row in rows)
    share = sum(counts[status] for status in counted) / max(len(rows), 1)
    print(
        f"{name}: {len(rows)}, {share:.1%} {' or '.join(counted)}; {dict(counts.most_common())}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("branch", help="the release branch's tip")
    parser.add_argument("upstream", help="a later commit of the main branch")
    parser.add_argument("--patchsift", default="patchsift")
    parser.add_argument(
        "--rows", type=Path, help="write every row here, with its group"
    )
    args = parser.parse_args()

    fork = git(args.clone, "merge-base", args.branch, args.upstream).strip()
    revisions = f"{fork}..{args.upstream}"
    own_commits = f"{fork}..{args.branch}"
    cited = tuple(CITATION.findall(git(args.clone, "log", "--format=%B", own_commits)))
    subjects = git(args.clone, "log", "--format=%s", own_commits)
    at_tip, at_fork = (
        statuses(args, revisions, args.branch),
        statuses(args, revisions, fork),
    )

    taken = [
        commit
        for commit, row in at_tip.items()
        if commit.startswith(cited)
        and any(file["role"] == "code" for file in row["files"])
    ]
    fixes = [commit for commit in taken if at_tip[commit]["confidence"] != "low"]
    # A backport that cites nothing still keeps its subject, and is in neither group.
    lacking = [
        row
        for commit, row in at_tip.items()
        if row["confidence"] != "low" and not commit.startswith(cited)
        if row["subject"] not in subjects
    ]
    groups = [
        (
            "backported likely fixes, at the tip",
            [at_tip[one] for one in fixes],
            ("present",),
        ),
        (
            "backported likely fixes, at the fork",
            [at_fork[one] for one in fixes],
            CLEARED,
        ),
        (
            "all backported code, at the tip",
            [at_tip[one] for one in taken],
            ("present",),
        ),
        ("all backported code, at the fork", [at_fork[one] for one in taken], CLEARED),
        ("other likely fixes, at the tip", lacking, ("present",)),
    ]
    for name, rows, counted in groups:
        report(name, rows, counted)
    if args.rows:
        lines = (
            json.dumps({"group": name, **row})
            for name, rows, _ in groups
            for row in rows
        )
        args.rows.write_text("\n".join(lines))


if __name__ == "__main__":
    main()
