import json
import os
import shutil

import pyarrow.parquet
from conftest import command, history, make_repository, rows


def fleet(*words):
    return command(*words, program="patchsift-fleet")


def test_a_killed_worker_a_failure_and_a_rerun(tmp_path, monkeypatch):
    urls = [
        make_repository(tmp_path / f"repo{n}", history(n + 1)).as_uri()
        for n in range(3)
    ]
    absent = (tmp_path / "later").as_uri()
    listed = "\r\n".join([*urls, "", absent, urls[0]])
    (tmp_path / "list.txt").write_text(listed, encoding="utf-8-sig")

    # The first clone kills the worker that started it, and leaves its files behind.
    git = shutil.which("git")
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").write_text(
        f'#!/bin/sh\n"{git}" "$@" || exit\n'
        f'if [ "$1" = clone ]; then for last; do :; done; echo "$last" >> "{tmp_path}/clones"; fi\n'
        f'if mkdir "{tmp_path}/killed" 2>/dev/null; then kill -9 $PPID; fi\n'
    )
    (tmp_path / "bin/git").chmod(0o755)
    with monkeypatch.context() as patch:
        patch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
        run = fleet("list.txt", "--out", "out")
    assert run.returncode == 3, run.stderr
    clones = (tmp_path / "clones").read_text().split()
    assert len(clones) == 4 and not any(map(os.path.exists, clones))
    [failure] = [json.loads(p.read_text()) for p in tmp_path.glob("out/_failed/*")]
    assert failure["repository"] == absent and "could not clone" in failure["reason"]

    make_repository(tmp_path / "later", history(1))
    run = fleet("list.txt", "--out", "out")
    assert (
        run.returncode == 0 and "4 of 4 repositories, 3 of them earlier" in run.stderr
    )
    stored = pyarrow.parquet.read_table("out").to_pylist()
    expected = [row for url in [*urls, absent] for row in rows("scan", url, "--all")]
    order = lambda row: (row["source"], row["commit"])
    assert sorted(stored, key=order) == sorted(expected, key=order)
    assert "another top" in fleet("list.txt", "--out", "out", "--top", "1").stderr


def test_a_bad_list_is_refused_before_anything_starts(tmp_path):
    (tmp_path / "list.csv").write_text("Repo;Since\nfile:///a;02/03/2024\n")
    run = fleet("list.csv", "--out", "out")
    assert run.returncode == 2 and "line 2" in run.stderr
    assert not (tmp_path / "out").exists()
