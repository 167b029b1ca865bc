"""Ranks the commits that are security fixes, and says which ones your copy lacks.

Every row is a dict with the keys of `patchsift scan --format jsonl`, so
`pandas.DataFrame(rows)` takes any result. The GIL is released while Rust works.
"""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from datetime import date

from . import _native
from ._model import Model, Place, loaded
from ._native import Error
from ._rows import PartialRead, Row, checked, parsed

__version__ = _native.VERSION
__all__ = [
    "Error",
    "Model",
    "PartialRead",
    "Row",
    "explain",
    "missing",
    "rank",
    "scan",
    "score",
]

# Only a ranking knows these, and a null would say that there are none.
_RANKING_KEYS = ("release", "follow_ups", "duplicate_of", "announced", "decision")

Day = str | date
Several = Place | Sequence[Place]


def scan(
    source: Place = ".",
    *,
    range: Several = (),
    since: Day | None = None,
    until: Day | None = None,
    path: Several = (),
    exclude: Several = (),
    config: Place | None = None,
    model: Model | Place | None = None,
    jobs: int | None = None,
) -> Iterator[Row]:
    """Yields a row for each commit as it is scored, in the input's own order."""
    choices = _choices(range, since, until, path, exclude, config)
    stream = loaded(model).scan(source, choices, jobs)
    has_more = True
    while has_more:
        report, has_more = stream.next()
        for row in parsed(report):
            for key in _RANKING_KEYS:
                del row[key]
            yield row
    checked(report)


def rank(
    sources: Several = ".",
    *,
    top: int | None = 25,
    range: Several = (),
    since: Day | None = None,
    until: Day | None = None,
    path: Several = (),
    exclude: Several = (),
    config: Place | None = None,
    advisories: Several = (),
    unannounced: bool = False,
    tag_pattern: str | None = None,
    model: Model | Place | None = None,
    jobs: int | None = None,
) -> list[Row]:
    """The rows of `patchsift scan`, best first. `top=None` gives all."""
    marks = (advisories, unannounced, tag_pattern)
    choices = _choices(range, since, until, path, exclude, config, *marks)
    return checked(loaded(model).rank(_listed(sources), top, choices, jobs, None))


def missing(
    upstream: Place,
    downstream: Place,
    *,
    at: str | None = None,
    patches: Several = (),
    top: int | None = 25,
    range: Several = (),
    since: Day | None = None,
    until: Day | None = None,
    path: Several = (),
    exclude: Several = (),
    config: Place | None = None,
    advisories: Several = (),
    unannounced: bool = False,
    tag_pattern: str | None = None,
    model: Model | Place | None = None,
    jobs: int | None = None,
) -> list[Row]:
    """The rows of `patchsift missing`: likely fixes, each with its `status`."""
    marks = (advisories, unannounced, tag_pattern)
    choices = _choices(range, since, until, path, exclude, config, *marks)
    copy = (os.fspath(downstream), at, _listed(patches))
    return checked(loaded(model).missing(upstream, copy, top, choices, jobs))


def score(
    patches: Iterable[str | bytes],
    *,
    model: Model | Place | None = None,
    jobs: int | None = None,
) -> list[Row]:
    """One row for each patch's text, in order. Each must hold one commit."""
    if isinstance(patches, str | bytes):
        raise TypeError("score takes several patches: give [patch]")
    texts = [
        patch.encode(errors="replace") if isinstance(patch, str) else patch
        for patch in patches
    ]
    return parsed(loaded(model).score(texts, jobs))


def explain(
    source: Place, commit: str | None = None, *, model: Model | Place | None = None
) -> Row:
    """One commit's row, with evidence, and in `text` what `patchsift explain` prints."""
    report, text = loaded(model).explain(source, commit)
    [row] = checked(report)
    return {key: row[key] for key in row if key not in _RANKING_KEYS} | {"text": text}


def _listed(several: Several) -> list[str]:
    if isinstance(several, str | os.PathLike):
        return [os.fspath(several)]
    return [os.fspath(one) for one in several]


def _choices(
    range: Several,
    since: Day | None,
    until: Day | None,
    path: Several,
    exclude: Several,
    config: Place | None,
    advisories: Several = (),
    unannounced: bool = False,
    tag_pattern: str | None = None,
) -> str:
    lists = {"range": range, "path": path, "exclude": exclude, "advisories": advisories}
    choices = {
        **{name: _listed(several) for name, several in lists.items()},
        "since": since,
        "until": until,
        "config": config,
        "unannounced": unannounced,
        "tag_pattern": tag_pattern,
    }
    return json.dumps(choices, default=str)
