"""Compares Python and Ray with the command line: bench/fleet.py CLONES.

It scans the test split's repositories, each in CLONES as owner+name, with `patchsift scan`,
with the package, and on a loopback Ray cluster of two one-CPU nodes, where the second run
has a worker killed midway. It needs `patchsift[ray]`, and a native patchsift on PATH.
"""

import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"

import patchsift
import pyarrow.parquet
from ray.cluster_utils import Cluster

PROJECTS = Path(__file__).parents[1] / "data" / "projects.csv"


def digests(rows: Any) -> list[int]:
    return sorted(hash(json.dumps(row, sort_keys=True)) for row in rows)


def kill_a_worker() -> None:
    import psutil

    while True:
        for process in psutil.Process().children(recursive=True):
            if process.name().startswith("ray::") and "scan" in process.name():
                return process.kill()


def on_ray(
    address: str, folder: Path, name: str, kills: bool
) -> tuple[float, list[int]]:
    command = [Path(sys.executable).with_name("patchsift-fleet"), folder / "list.csv"]
    started = time.perf_counter()
    with subprocess.Popen(
        [*command, "--out", folder / name, "--address", address],
        stderr=subprocess.DEVNULL,
    ) as fleet:
        while kills and len(list(folder.glob(f"{name}/*.parquet"))) < 15:
            assert fleet.poll() is None
            time.sleep(0.1)
        if kills:
            kill_a_worker()
    taken = time.perf_counter() - started
    return taken, digests(pyarrow.parquet.read_table(folder / name).to_pylist())


def main(clones: str, folder: Path) -> None:
    wanted = [
        {
            "repo": f"{clones}/{row['clone_from'].replace('/', '+')}",
            "range": row["head"],
            "since": row["since"],
            "until": row["until"],
        }
        for row in csv.DictReader(PROJECTS.read_text().splitlines())
        if row["split"] == "test"
    ]
    lines = [",".join(row) for row in [wanted[0], *(row.values() for row in wanted)]]
    (folder / "list.csv").write_text("\n".join(lines))

    expected, native, python = [], 0.0, 0.0
    for row in wanted:
        choices: dict[str, Any] = {key: row[key] for key in ["range", "since", "until"]}
        command = ["patchsift", "scan", row["repo"], "--all", "--format", "jsonl"]
        command += [f"--{key}={value}" for key, value in choices.items()]
        with tempfile.TemporaryFile() as output:
            started = time.perf_counter()
            subprocess.run(
                command, stdout=output, stderr=subprocess.DEVNULL, check=False
            )
            native += time.perf_counter() - started
            output.seek(0)
            own = digests(map(json.loads, output))
        started = time.perf_counter()
        try:
            rows = patchsift.rank(row["repo"], top=None, **choices)
        except patchsift.PartialRead as partial:
            rows = partial.rows
        python += time.perf_counter() - started
        assert digests(rows) == own, row["repo"]
        expected += own
    print(f"scan: {len(expected)} rows in {native:.1f} s")
    print(
        f"Python: the same rows in {python:.1f} s, {native / python:.0%} of its speed"
    )

    node: dict[str, Any] = {"num_cpus": 1, "object_store_memory": 500 << 20}
    cluster = Cluster(True, head_node_args={**node, "include_dashboard": False})
    try:
        cluster.add_node(**node)
        for name, kills in [("calm", False), ("killed", True)]:
            taken, found = on_ray(cluster.address, folder, name, kills)
            assert found == sorted(expected), name
            size = sum(part.stat().st_size for part in folder.glob(f"{name}/*.parquet"))
            print(
                f"Ray, {name}: the same rows in {taken:.1f} s, {taken / native:.2f}x; {size >> 20} MiB"
            )
    finally:
        cluster.shutdown()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(os.path.abspath(sys.argv[1]), Path(scratch))
