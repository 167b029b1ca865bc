from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TypeAlias, final

_Place: TypeAlias = str | PathLike[str]

DEFAULT_MODEL: str
NOTHING_READ: str
VERSION: str

class Error(Exception): ...

@final
class Report:
    rows: bytes
    read: int
    problems: list[str]

@final
class Stream:
    def next(self) -> tuple[Report, bool]: ...

@final
class Model:
    fingerprint: str
    def __init__(self, name: str) -> None: ...
    def scan(self, given: _Place, choices: str, jobs: int | None) -> Stream: ...
    def rank(
        self,
        given: Sequence[_Place],
        top: int | None,
        choices: str,
        jobs: int | None,
        source: str | None,
    ) -> Report: ...
    def missing(
        self,
        upstream: _Place,
        copy: tuple[str, str | None, Sequence[_Place]],
        top: int | None,
        choices: str,
        jobs: int | None,
    ) -> Report: ...
    def score(self, patches: Sequence[bytes], jobs: int | None) -> Report: ...
    def explain(self, given: _Place, wanted: str | None) -> tuple[Report, str]: ...

def check(choices: str) -> None: ...
def clone(given: str, folder: _Place, seconds: float) -> Path: ...
def without_credentials(url: str) -> str: ...
def printable(text: str) -> str: ...
def repositories(list: _Place) -> str: ...
def main(words: Sequence[str]) -> int: ...
