"""Samples commit messages from local clones and has spaCy parse them.

Writes OUT.jsonl, one message a line, and OUT.vectors, spaCy's context vector for each word.
"""

import argparse
import csv
import json
import random
import re
import subprocess
import time
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

import spacy
from spacy.tokens import Doc

RECENT_COMMITS = 8000
MAX_WORDS = 200
BOT = re.compile(r"\[bot\]|\bbot\b|dependabot|renovate|autoroll", re.IGNORECASE)
BOT_SHARE = 0.02
VECTOR_SCALE = 24  # `VECTOR_SCALE` in crates/english/src/training/corpus.rs undoes it.
UNUSED_COMPONENTS = ["tagger", "senter", "attribute_ruler", "lemmatizer", "ner"]


def sample_messages(clone: Path, head: str, count: int) -> list[str]:
    """Up to `count` of the recent messages, with few from bots."""
    log = ["log", "-z", "--no-merges", f"-{RECENT_COMMITS}", "--format=%an%n%B", head]
    text = subprocess.check_output(["git", "-C", clone, *log]).decode(errors="replace")
    commits = [commit.partition("\n") for commit in text.split("\0")]
    rng = random.Random(clone.name)
    rng.shuffle(commits)
    kept = [
        m for who, _, m in commits if not BOT.search(who) or rng.random() < BOT_SHARE
    ]
    return kept[:count]


def clean(messages: list[str], program: Path) -> list[str]:
    lines = "".join(json.dumps(message) + "\n" for message in messages)
    cleaned = subprocess.check_output([program, "clean"], input=lines.encode())
    return [json.loads(line) for line in cleaned.splitlines()]


def new_paragraphs(message: str, seen: set[str]) -> Iterator[str]:
    """The message's first paragraphs, less those met before with other numbers."""
    room = MAX_WORDS
    for paragraph in message.split("\n"):
        words = paragraph.split()[:room]
        room -= len(words)
        key = re.sub(r"\d+", "0", paragraph)
        if words and key not in seen:
            seen.add(key)
            yield " ".join(words)


def describe(doc: Doc) -> dict[str, object]:
    """The parse, with offsets in bytes. A sentence's root is its own head."""
    text = doc.text
    offsets = [0, *accumulate(len(character.encode()) for character in text)]
    return {
        "text": text,
        "spans": [(offsets[word.idx], offsets[word.idx + len(word)]) for word in doc],
        "heads": [word.head.i for word in doc],
        "relations": [word.dep_ for word in doc],
    }


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument(
        "repos", type=Path, help="a CSV file with repo, split and head columns"
    )
    options.add_argument(
        "clones", type=Path, help="a folder of clones named OWNER+NAME"
    )
    options.add_argument("split", choices=["train", "validation", "test"])
    options.add_argument("out")
    options.add_argument("--per-project", type=int, default=200)
    options.add_argument(
        "--cleaner", type=Path, default=Path("target/release/examples/parser")
    )
    args = options.parse_args()

    nlp = spacy.load("en_core_web_sm", exclude=UNUSED_COMPONENTS)
    with args.repos.open() as table:
        projects = [row for row in csv.DictReader(table) if row["split"] == args.split]
    seen: set[str] = set()
    words, seconds = 0, 0.0
    with (
        open(f"{args.out}.jsonl", "w") as parses,
        open(f"{args.out}.vectors", "wb") as vectors,
    ):
        for project in projects:
            clone = args.clones / project["repo"].replace("/", "+")
            if not clone.exists():
                print(f"left out {project['repo']}: no clone at {clone}")
                continue
            sample = sample_messages(clone, project["head"], args.per_project)
            messages = [
                list(new_paragraphs(m, seen)) for m in clean(sample, args.cleaner)
            ]
            start = time.process_time()
            docs = list(nlp.pipe(text for message in messages for text in message))
            seconds += time.process_time() - start
            words += sum(map(len, docs))
            for doc in docs:
                scaled = (doc.tensor * VECTOR_SCALE).round().clip(-127, 127)
                vectors.write(scaled.astype("int8").tobytes())
            described = map(describe, docs)
            for message in filter(None, messages):
                print(json.dumps([next(described) for _ in message]), file=parses)
    print(f"{words} words, {words / seconds:.0f} words a CPU-second")


if __name__ == "__main__":
    main()
