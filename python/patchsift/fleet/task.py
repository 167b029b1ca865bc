"""What a worker does with one repository."""

import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.json
import pyarrow.parquet
import ray

from .. import _native
from .._model import loaded
from .output import Repository

TEXT, FLAG, COUNT, NUMBER = pa.string(), pa.bool_(), pa.int64(), pa.float64()


def records(**fields: pa.DataType) -> pa.DataType:
    return pa.list_(pa.struct(fields))


# Stated, since a part whose column is all null must still match the others.
SCHEMA = pa.schema(
    {
        "schema": COUNT,
        "commit": TEXT,
        "subject": TEXT,
        "score": NUMBER,
        "confidence": TEXT,
        "model": TEXT,
        "source": TEXT,
        "author": TEXT,
        "date": TEXT,
        "advisories": records(id=TEXT, found_in=TEXT),
        "claims_fix": FLAG,
        "weakness": pa.struct(
            {"family": TEXT, "cwes": pa.list_(COUNT), "probability": NUMBER}
        ),
        "evidence": pa.struct(
            {
                "words": records(text=TEXT, weight=NUMBER),
                "lines": records(
                    path=TEXT, change=TEXT, line=COUNT, text=TEXT, weight=NUMBER
                ),
                "history": pa.struct({"path": TEXT, "weight": NUMBER}),
            }
        ),
        "truncated": FLAG,
        "incomplete": FLAG,
        "note": TEXT,
        "term": TEXT,
        "url": TEXT,
        "release": TEXT,
        "follow_ups": records(commit=TEXT, subject=TEXT, kind=TEXT),
        "duplicate_of": TEXT,
        "announced": records(
            id=TEXT, aliases=pa.list_(TEXT), cwes=pa.list_(COUNT), severity=TEXT
        ),
        "decision": TEXT,
        "files": records(
            path=TEXT,
            old_path=TEXT,
            status=TEXT,
            role=TEXT,
            content=TEXT,
            added=COUNT,
            removed=COUNT,
            truncated=FLAG,
        ),
    }
)


@dataclass(frozen=True)
class Plan:
    """What all tasks of a run share."""

    model: str
    # A bundle file's content, since the nodes may not have the file.
    bundle: bytes | None
    fingerprint: str
    top: int | None
    jobs: int
    timeout: int


def scratch() -> Path:
    """This node's folder of clones, swept of those that killed workers left."""
    session = Path(ray.get_runtime_context().worker.node.get_session_dir_path())
    folder = session / "patchsift"
    folder.mkdir(mode=0o700, exist_ok=True)
    # Ray puts its own copy on the path.
    import psutil

    for left in folder.iterdir():
        if not psutil.pid_exists(int(left.name.split("-")[0])):
            shutil.rmtree(left, ignore_errors=True)
    return folder


def scan(repository: Repository, plan: Plan) -> tuple[bytes | None, str]:
    """The Parquet file, if anything was read, and what went wrong, if anything did."""
    with tempfile.TemporaryDirectory(prefix=f"{os.getpid()}-", dir=scratch()) as folder:
        model = plan.model
        if plan.bundle is not None:
            model = os.path.join(folder, "bundle")
            Path(model).write_bytes(plan.bundle)
        ranker = loaded(model)
        if ranker.fingerprint != plan.fingerprint:
            raise _native.Error("this node has another release of patchsift")
        clone = _native.clone(repository.address, folder, plan.timeout)
        report = ranker.rank(
            [clone], plan.top, repository.choices, plan.jobs, repository.name
        )
    reason = "; ".join(report.problems)
    if report.read == 0 and reason != _native.NOTHING_READ:
        return None, reason
    part = parquet(report.rows, plan.model, repository.choices)
    # A project with no commit in the dates is quiet, not broken.
    return part, reason if report.read > 0 else ""


def parquet(rows: bytes, model: str, choices: str) -> bytes:
    table = SCHEMA.empty_table()
    if rows:
        table = pyarrow.json.read_json(
            pa.BufferReader(rows),
            pyarrow.json.ReadOptions(use_threads=False, block_size=64 << 20),
            pyarrow.json.ParseOptions(SCHEMA, unexpected_field_behavior="error"),
        )
    names = pa.repeat(model, table.num_rows)
    table = table.set_column(SCHEMA.get_field_index("model"), "model", names)
    table = table.replace_schema_metadata({"choices": choices})
    sink = pa.BufferOutputStream()
    pyarrow.parquet.write_table(table, sink, compression="zstd")
    return sink.getvalue().to_pybytes()
