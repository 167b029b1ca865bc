"""The output folder. Only the driver writes to it, so the nodes need no shared disk."""

import hashlib
import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

import pyarrow.parquet

from .. import _native

FORMAT = 1


@dataclass(frozen=True)
class Repository:
    # It may hold credentials, so only `name` is ever shown.
    address: str
    choices: str

    @property
    def name(self) -> str:
        return _native.without_credentials(self.address)

    @property
    def part(self) -> str:
        readable = re.sub(r"[^A-Za-z0-9]+", "-", self.name)[-60:].strip("-")
        return f"{readable}-{hashlib.sha256(self.name.encode()).hexdigest()[:16]}"

    def __repr__(self) -> str:
        return self.name


class Output:
    """Readers of Parquet folders pass over names that start with `_`."""

    def __init__(self, folder: Path, settings: dict[str, object]) -> None:
        self.folder = folder
        settings = {"format": FORMAT, **settings}
        marker = folder / "_fleet.json"
        folder.mkdir(parents=True, exist_ok=True)
        if not marker.exists():
            if any(path.name != "_partial" for path in folder.iterdir()):
                raise _native.Error(f"{folder} holds other files: name an empty folder")
            self._write(marker, json.dumps(settings).encode())
        earlier = json.loads(marker.read_bytes())
        if changed := [key for key in settings if earlier.get(key) != settings[key]]:
            raise _native.Error(
                f"{folder} was made with another {changed[0]}: name a new folder"
            )
        (folder / "_failed").mkdir(exist_ok=True)

    def has(self, repository: Repository) -> bool:
        """Whether it is stored, for the range and dates that are asked for now."""
        path = self._part(repository)
        stored = pyarrow.parquet.read_metadata(path).metadata if path.exists() else {}
        return stored.get(b"choices") == repository.choices.encode()

    def has_failed(self, repository: Repository) -> bool:
        return self._failure(repository).exists()

    def store(self, repository: Repository, part: bytes | None, reason: str) -> None:
        """The reason goes first, so that no kill leaves a partial read looking whole."""
        if reason:
            record = {"repository": repository.name, "reason": reason}
            record_line = json.dumps({**record, "has_rows": part is not None}) + "\n"
            self._write(self._failure(repository), record_line.encode())
        if part is not None:
            self._write(self._part(repository), part)
        if not reason:
            self._failure(repository).unlink(missing_ok=True)

    def _part(self, repository: Repository) -> Path:
        return self.folder / f"{repository.part}.parquet"

    def _failure(self, repository: Repository) -> Path:
        return self.folder / "_failed" / f"{repository.part}.json"

    def _write(self, path: Path, content: bytes) -> None:
        partial = self.folder / "_partial"
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
