"""The `patchsift-fleet` command."""

import argparse
import importlib.util
import os
import sys
from pathlib import Path

from .. import _native

EXIT_HELP = (
    "Exit status: 0 every repository was read whole; 2 wrong usage, or nothing could"
    " be read; 3 some could not: OUT/_failed has the reasons."
)


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("give 1 or more")
    return int(text)


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="patchsift-fleet",
        description="Scan many repositories on Ray, into one Parquet file each.",
        epilog=EXIT_HELP,
    )
    add = parser.add_argument
    add(
        "list",
        type=Path,
        help="a git URL or path a line, or a CSV with repo and any of range, since, until",
    )
    add("--out", type=Path, required=True, help="a rerun skips what is in it")
    add("--address", help="a Ray cluster [default: $RAY_ADDRESS, or a local one]")
    add("--model", default=_native.DEFAULT_MODEL, help="a name or a bundle file")
    add("--top", type=positive, help="rows to keep of each repository [default: all]")
    add("--since", metavar="DAY", help="where the list gives none")
    add("--until", metavar="DAY", help="where the list gives none")
    add("--jobs", type=positive, default=2, help="threads of each scan [default: 2]")
    add("--timeout", type=positive, default=3600, help="seconds for a clone [3600]")
    return parser.parse_args()


def say(text: str) -> None:
    print(_native.printable(text), file=sys.stderr)


def main() -> int:
    options = arguments()
    if not all(map(importlib.util.find_spec, ["ray", "pyarrow"])):
        say("error: this needs Ray: pip install 'patchsift[ray]'")
        return 2
    # Ray reads these when it is imported.
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    options.address = options.address or os.environ.get("RAY_ADDRESS")
    if not options.address:
        # Whoever can reach Ray's ports can run code. Despite its name, this keeps
        # them on loopback on Linux too.
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    from .driver import run

    try:
        return run(options, say)
    except (_native.Error, OSError) as error:
        say(f"error: {error}")
        return 2
    except KeyboardInterrupt:
        say("Stopped. Run it again to go on.")
        return 130
