"""Turns a native report into rows, or into an exception."""

import json
from typing import Any

from . import _native

Row = dict[str, Any]


class PartialRead(_native.Error):
    """Some input could not be read, as with exit status 3.

    `rows` holds the results for the rest, unless `scan` has already yielded them.
    """

    rows: list[Row]
    problems: list[str]


def parsed(report: _native.Report) -> list[Row]:
    # One list parses faster than its lines do, and shares its keys.
    return json.loads(b"[" + report.rows.rstrip().replace(b"\n", b",") + b"]")


def checked(report: _native.Report) -> list[Row]:
    if report.read == 0:
        raise _native.Error("\n".join(report.problems))
    if report.problems:
        error = PartialRead("\n".join(report.problems))
        error.rows, error.problems = parsed(report), report.problems
        raise error
    return parsed(report)
