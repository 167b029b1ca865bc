import datetime
import os
import pickle
import signal
import subprocess
import threading

import pandas
import patchsift
import pytest
from conftest import EXAMPLES, command, history, make_repository, rows


def test_rank_and_missing_give_the_rows_of_the_command(repository):
    assert patchsift.rank(repository, top=None) == rows("scan", repository, "--all")
    assert patchsift.rank([repository], top=2, since=datetime.date(2024, 1, 3)) == rows(
        "scan", repository, "--top", "2", "--since", "2024-01-03"
    )
    lacking = patchsift.missing(repository, "main~3")
    assert lacking == rows("missing", repository, "--in", "main~3")
    assert {"missing", "present"} <= {row["status"] for row in lacking}


def test_scan_is_lazy_and_scores_as_the_command_does(tmp_path):
    found = patchsift.scan(tmp_path / "later")
    repository = make_repository(tmp_path / "later", history(40))
    frame = pandas.DataFrame(found)
    assert frame["date"].is_monotonic_decreasing
    ranked = {row["commit"]: row["score"] for row in rows("scan", repository, "--all")}
    assert dict(zip(frame["commit"], frame["score"])) == ranked


def test_patches_are_scored_in_order_and_a_bad_one_is_named():
    paths = sorted(EXAMPLES.glob("*.patch"))
    texts = [paths[0].read_text(), *(path.read_bytes() for path in paths[1:])]
    ranked = {row["source"]: row["score"] for row in rows("scan", EXAMPLES, "--all")}
    scores = [row["score"] for row in patchsift.score(texts)]
    assert scores == [ranked[str(path)] for path in paths]
    assert patchsift.score([]) == []
    with pytest.raises(patchsift.Error, match=r"patches\[1\]: "):
        patchsift.score([texts[0], "no diff"])
    with pytest.raises(patchsift.Error, match="more than 1 commit"):
        patchsift.score([texts[1] + texts[2]])


def test_explain_has_the_text_of_the_command(repository):
    row = patchsift.explain(repository, "main~1")
    assert row["text"] == command("explain", repository, "main~1").stdout
    assert row["evidence"]["lines"]


def test_a_trained_bundle_loads_and_pickles(tmp_path):
    for folder, word in [("fixes", "parrot"), ("others", "overflow")]:
        (tmp_path / folder).mkdir()
        for n in range(40):
            patch = f"The {word} {n}\n\n--- a/a.c\n+++ b/a.c\n@@ -1 +1 @@\n-old\n+{word}({n})\n"
            (tmp_path / folder / f"{n}.patch").write_text(patch)
    command("dataset", "corpus", "--fixes", "fixes", "--others", "others")
    command("train", "corpus", "--out", "own.model")
    model = pickle.loads(pickle.dumps(patchsift.Model("own.model")))
    [best] = patchsift.rank(["others", "fixes"], top=1, model=model)
    assert "parrot" in best["subject"] and best["model"] == "own.model"


@pytest.mark.parametrize(
    "option, value", [("range", "nope"), ("model", "nope"), ("since", "2099-01-01")]
)
def test_errors_have_the_message_of_the_command(repository, option, value):
    said = command("scan", repository, f"--{option}", value).stderr.splitlines()[0]
    for function in [patchsift.rank, patchsift.scan]:
        with pytest.raises(patchsift.Error) as raised:
            list(function(repository, **{option: value}))
        assert f"error: {raised.value}" == said


def test_a_partial_read_is_never_silent(repository):
    with pytest.raises(patchsift.PartialRead, match="absent") as raised:
        patchsift.rank([repository, "absent"], top=None)
    assert len(raised.value.rows) == 9
    clone = ["git", "clone", "-q", "--depth=2", repository.as_uri(), "shallow"]
    subprocess.run(clone, check=True)
    with pytest.raises(patchsift.PartialRead, match="shallow or partial"):
        list(patchsift.scan("shallow"))


def test_other_threads_run_and_ctrl_c_ends_a_call(tmp_path):
    # The call reads a pipe that is held open, so it cannot end by itself.
    os.mkfifo("pipe")
    interrupted = threading.Event()

    def interrupt():
        with open("pipe", "wb"):
            signal.raise_signal(signal.SIGINT)
            interrupted.wait()

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        patchsift.rank("pipe")
    interrupted.set()
