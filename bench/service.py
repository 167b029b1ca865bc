"""Measures `watch` and `serve`: bench/service.py {kills,disk,queue,idle,http} [CLONE].

`kills`, `disk` and `http` need a clone of a few thousand commits; `disk` needs root, and
`http` needs wrk. patchsift must be on PATH. Everything runs in a scratch folder, on loopback.
"""

import collections
import contextlib
import http.client
import http.server
import json
import os
import random
import re
import signal
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import Any

from commands import run, seconds, served


def query(sql: str, database: str = "w.db") -> list[Any]:
    with contextlib.closing(sqlite3.connect(database, timeout=30)) as connection:
        return connection.execute(sql).fetchall()


def call(address: str, path: str, change: object = None) -> Any:
    connection = http.client.HTTPConnection(address)
    body = json.dumps(change) if change else None
    connection.request("PATCH" if change else "GET", path, body)
    answer = connection.getresponse()
    assert answer.status == 200, answer.read()
    return json.load(answer)


def kills(clone: str) -> None:
    """Kills `watch run` and `serve` 100 times, while commits and verdicts arrive."""
    posted: list[str] = []
    notes: dict[int, int] = {}

    class Hook(http.server.BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            with contextlib.suppress(ValueError, OSError):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                posted.extend(finding["commit"] for finding in body["findings"])
                self.send_response(204)
                self.end_headers()

        def log_message(self, format: str, *args: object) -> None:
            pass

    def decide(address: str) -> None:
        with contextlib.suppress(OSError, ValueError, http.client.HTTPException):
            while found := call(address, "/api/findings?order=date")["findings"]:
                finding, note = random.choice(found)["id"], time.monotonic_ns()
                change = {"verdict": "fix", "note": str(note)}
                call(address, f"/api/findings/{finding}", change)
                notes[finding] = note
                time.sleep(0.01)

    hook = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hook)
    threading.Thread(target=hook.serve_forever, daemon=True).start()
    watch = [
        "patchsift",
        "watch",
        "run",
        f"--webhook=http://127.0.0.1:{hook.server_port}",
    ]
    line = run("git", "-C", clone, "rev-list", "--first-parent", "HEAD").stdout.split()
    run("git", "init", "--bare", "-b", "main", "up")
    Path("up/objects/info/alternates").write_text(f"{clone}/objects\n")
    run("patchsift", "watch", "add", Path("up").resolve().as_uri())
    cut_short = 0
    while cut_short < 100:
        tip = line[-min(len(line), 100 + 25 * cut_short)]
        run("git", "-C", "up", "update-ref", "refs/heads/main", tip)
        with served() as (address, _):
            deciding = threading.Thread(target=decide, args=[address])
            deciding.start()
            quiet = subprocess.DEVNULL
            with subprocess.Popen(watch, stderr=quiet, start_new_session=True) as one:
                time.sleep(random.expovariate(1 / 0.25))
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(one.pid, signal.SIGKILL)
            assert one.returncode in (0, -signal.SIGKILL), one.returncode
            cut_short += one.returncode != 0
        deciding.join()
    run(*watch)

    run("patchsift", "watch", "add", "--db", "calm.db", "up")
    run("patchsift", "watch", "run", "--db", "calm.db")
    for table in ["commits", "findings"]:
        rows = f"SELECT hash, score FROM {table} ORDER BY hash"
        assert query(rows) == query(rows, "calm.db"), table
    kept = dict(query("SELECT id, note FROM findings"))
    assert all(int(kept[finding]) >= note for finding, note in notes.items())
    assert {row[0] for row in query("SELECT hash FROM findings")} == set(posted)
    assert query("PRAGMA integrity_check") == [("ok",)]
    [(commits, verdicts)] = query(
        "SELECT commits, (SELECT count(*) FROM decisions) FROM repositories"
    )
    again = sum(count > 1 for count in collections.Counter(posted).values())
    print(
        f"100 kills: {commits} commits and {len(kept)} findings, as in a calm run;"
        f" none of {verdicts} verdicts lost; all posted, {again} more than once"
    )


def disk(clone: str) -> None:
    """Runs on a file system of 1 MiB, which then grows."""
    os.mkdir("small")
    run("mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", "small")
    try:
        os.environ["PATCHSIFT_DB"] = "small/w.db"
        run("patchsift", "watch", "add", clone)
        full = run("patchsift", "watch", "run", check=False)
        print(f"exit {full.returncode}: {full.stderr.strip()}")
        print("integrity:", query("PRAGMA integrity_check", "small/w.db")[0][0])
        run("mount", "-o", "remount,size=500m", "small")
        print(run("patchsift", "watch", "run").stderr.strip())
        print(run("patchsift", "watch", "list").stdout.strip())
    finally:
        run("umount", "small")


def queue() -> None:
    """Times pages over a million invented commits in 100 repositories, 6% of them findings."""
    run("patchsift", "watch", "add", *(f"file:///r{n}" for n in range(100)))
    with contextlib.closing(sqlite3.connect("w.db")) as database:
        database.executescript("""
            WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 999999)
            INSERT INTO commits SELECT i / 10000 + 1, lower(hex(randomblob(20))), abs(random() % 1000000) / 1e6, 'm', NULL FROM n;
            INSERT INTO findings (repository, hash, score, confidence, committed, subject, is_unsent, verdict)
            SELECT repository, hash, score, 1 + (score > 0.99), 1400000000 + abs(random() % 380000000),
                'Check the length of ' || hex(randomblob(20)), 0, iif(random() % 10, NULL, 'other')
            FROM commits WHERE score > 0.94;
        """)
    filters = ["state=open", "order=date", "confidence=high", "repository=77"]
    filters += ["repository=5&state=fix", "text=length", "text=nowhere"]
    with served() as (address, _):
        for path in [
            *(f"findings?{one}" for one in filters),
            "repositories",
            "timeline",
        ]:
            times, after = [], ""
            for _ in range(100):
                started = time.perf_counter()
                page = call(address, f"/api/{path}{after}")
                times.append(time.perf_counter() - started)
                more = isinstance(page, dict) and page["next"]
                after = f"&after={more}" if more else ""
            print(f"{path:36} p95 {sorted(times)[94] * 1000:5.1f} ms")


def idle() -> None:
    """Times a run over 100 unchanged repositories beside `git fetch` in 100 clones."""
    who = ["-c", "user.name=bot", "-c", "user.email=bot@example.org"]
    for n in range(100):
        run("git", "init", f"r{n}")
        run("git", *who, "-C", f"r{n}", "commit", "--allow-empty", "-m", f"Start {n}")
        run("git", "clone", Path(f"r{n}").resolve().as_uri(), f"c{n}")
        run("patchsift", "watch", "add", Path(f"r{n}").resolve().as_uri())
    run("patchsift", "watch", "run")
    fetch = "for clone in c*; do git -C $clone fetch -q; done"
    ours = min(seconds("patchsift", "watch", "run") for _ in range(3))
    theirs = min(seconds("sh", "-c", fetch) for _ in range(3))
    print(f"watch run {ours:.2f} s, git fetch {theirs:.2f} s: {ours / theirs:.2f}x")


def http_scoring(clone: str) -> None:
    """Posts 3,000 patches from 64 clients, beside `scan` on the same files."""
    run("git", "-C", clone, "format-patch", "-3000", "-o", Path("patches").resolve())
    paths = [
        path for path in Path("patches").iterdir() if path.stat().st_size < 8 << 20
    ]
    Path("post.lua").write_text(f"""
        local requests, at = {{}}, 0
        init = function()
            for _, path in ipairs({{{",".join(json.dumps(str(path)) for path in paths)}}}) do
                local file = io.open(path)
                table.insert(requests, wrk.format("POST", nil, nil, file:read("*a")))
                file:close()
            end
        end
        request = function() at = at % #requests + 1 return requests[at] end
    """)
    scan = ["patchsift", "scan", "patches", "--all", "--format", "jsonl"]
    theirs = len(paths) / min(
        seconds("sh", "-c", '"$@"; [ $? != 2 ]', "-", *scan) for _ in range(3)
    )
    with served() as (address, pid):
        load = ["-t1", "-c64", "-d10s", "-spost.lua", f"http://{address}/api/score"]
        report = run("wrk", *load).stdout
        peak = re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[0]
    total, rate = re.findall(
        r"(\d+) requests in.*Requests/sec:\s+([\d.]+)", report, re.DOTALL
    )[0]
    refused = sum(map(int, re.findall(r"Non-2xx or 3xx responses: (\d+)", report)))
    ours = float(rate) * (1 - refused / int(total))
    print(
        f"HTTP {ours:.0f} patches/s, scan {theirs:.0f}/s: {ours / theirs:.0%};"
        f" {refused} of {total} refused; peak {int(peak) // 1024} MiB"
    )


def main() -> None:
    checks: dict[str, Any] = {"kills": kills, "disk": disk, "queue": queue}
    checks |= {"idle": idle, "http": http_scoring}
    if len(sys.argv) < 2 or sys.argv[1] not in checks:
        sys.exit(__doc__)
    clones = [os.path.realpath(clone) for clone in sys.argv[2:]]
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        os.environ.update(PATCHSIFT_DB="w.db", XDG_CACHE_HOME=f"{folder}/.cache")
        checks[sys.argv[1]](*clones)


if __name__ == "__main__":
    main()
