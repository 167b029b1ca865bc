#!/usr/bin/env bash
# Times a scan of a whole history beside `git log -p`, which only prints it.
# Usage: bench/speed.sh CLONE [SCAN OPTION...]    Needs hyperfine, and patchsift on PATH.
set -euo pipefail
clone=$(printf %q "$1")
shift
hyperfine --warmup 1 --runs "${RUNS:-3}" --shell=none \
    "patchsift scan $clone $*" \
    "git -C $clone log -p --no-merges"
