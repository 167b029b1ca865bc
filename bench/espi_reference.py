"""E-SPI written plainly from the paper, to check and time the Rust model.

    python bench/espi_reference.py BUNDLE COMMITS.jsonl

`bench/espi-reference.sh` makes the commits file and runs this. Extraction and processing start
from each commit's source and message. Inference runs on the Rust model's own views, so that both
do the same work and their outputs can be compared. Exits with 1 if they differ by over 1e-4.
"""

import importlib
import json
import random
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import spacy
import torch
from bundle import Bundle
from torch import Tensor, nn
from tree_sitter import Language, Node, Parser

WIDTH = 128
PATHS = 500
MOST_FILES = 8
MOST_WORDS = 200
TOLERANCE = 1e-4
# Extensions, then the grammar's package and its function.
GRAMMARS = {
    "c": ("c", "language"),
    "cc cpp cxx h hh hpp hxx inl": ("cpp", "language"),
    "cs": ("c_sharp", "language"),
    "go": ("go", "language"),
    "java": ("java", "language"),
    "js mjs cjs jsx": ("javascript", "language"),
    "php": ("php", "language_php_only"),
    "py": ("python", "language"),
    "rb rake": ("ruby", "language"),
    "rs": ("rust", "language"),
    "ts mts cts": ("typescript", "language_typescript"),
    "tsx": ("typescript", "language_tsx"),
}
FUNCTION = re.compile(
    r"(function|method|constructor)_(definition|declaration|item|expression)|arrow_function|method"
)
NOT_PROSE = re.compile(r"^[\w-]+-by:.*$|\S+://\S+|\S+@\S+", re.MULTILINE)
SUBTOKEN = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+")

Json = dict[str, Any]
# A function, and the rows of its changed lines.
Function = tuple[Node, set[int]]


def parsers() -> dict[str, Parser]:
    found: dict[str, Parser] = {}
    for extensions, (package, name) in GRAMMARS.items():
        grammar = getattr(importlib.import_module(f"tree_sitter_{package}"), name)()
        found |= dict.fromkeys(extensions.split(), Parser(Language(grammar)))
    return found


def extract(commit: Json, by_extension: dict[str, Parser]) -> list[Function]:
    """The functions before and after the change (section 3.3.1)."""
    functions = []
    files = [file for file in commit["files"] if file["extension"] in by_extension]
    for file in files[:MOST_FILES]:
        for excerpt in file["excerpts"]:
            for side, start, marked in (
                ("before", "old_start", "removed"),
                ("after", "new_start", "added"),
            ):
                lines = excerpt[side].count("\n")
                rows = {line - excerpt[start] for line in file[marked]} & set(
                    range(lines)
                )
                if rows:
                    tree = by_extension[file["extension"]].parse(excerpt[side].encode())
                    functions += [
                        (node, rows) for node in enclosing(tree.root_node, rows)
                    ]
    return functions


def enclosing(root: Node, rows: set[int]) -> list[Node]:
    """The functions that hold these rows, or else the changed top-level nodes."""

    def changed_children(node: Node) -> list[Node]:
        spans = (
            (child, range(child.start_point[0], child.end_point[0] + 1))
            for child in node.named_children
        )
        return [child for child, span in spans if not rows.isdisjoint(span)]

    functions, waiting = [], changed_children(root)
    while waiting:
        node = waiting.pop()
        if FUNCTION.fullmatch(node.type):
            functions.append(node)
        else:
            waiting += changed_children(node)
    return functions or changed_children(root)


def sample_paths(functions: list[Function]) -> list[Json]:
    """Half within changes and half within context (section 3.3.1)."""
    starts = []
    for function, rows in functions:
        changed: list[tuple[Node, ...]] = []
        context: list[tuple[Node, ...]] = []
        waiting: list[tuple[Node, ...]] = [(function,)]
        while waiting:
            trail = waiting.pop()
            if children := trail[-1].children:
                waiting += [(*trail, child) for child in children]
            elif trail[-1].type not in "(){}[];,.:":
                (changed if trail[-1].start_point[0] in rows else context).append(trail)
        starts += [(trail, (changed, context)) for trail in changed]

    paths = {}
    for draw in range(PATHS if starts else 0):
        start, pools = random.choice(starts)
        if pool := pools[draw % 2]:
            end = random.choice(pool)
            shared = sum(a == b for a, b in zip(start, end, strict=False))
            types = [
                node.type for node in (*reversed(start[shared - 1 :]), *end[shared:])
            ]
            ends = [
                SUBTOKEN.findall((trail[-1].text or b"").decode().lower())
                for trail in (start, end)
            ]
            paths[start[-1].id, end[-1].id] = {"types": types, "subtokens": ends}
    return list(paths.values())


def message_graph(message: str, english: spacy.language.Language) -> Json:
    """Dependency trees joined by `neigh` edges (section 3.4.1)."""
    words = english.make_doc(" ".join(NOT_PROSE.sub(" ", message).split()))
    parsed = english(words[:MOST_WORDS].as_doc() if len(words) > MOST_WORDS else words)
    edges = [(word.head.i, word.i, word.dep_) for word in parsed if word.head != word]
    edges += [
        (sentence.start - 1, sentence.start, "neigh")
        for sentence in list(parsed.sents)[1:]
    ]
    return {"tokens": [word.lower_ for word in parsed], "edges": edges}


class Espi(nn.Module):
    """Equations 2 to 9 in PyTorch's own layers."""

    def __init__(self, bundle: Bundle) -> None:
        super().__init__()
        self.hops = bundle.settings["hops"]
        self.tables = {
            name: (bundle.floats(name), bundle.vocabulary(f"{name}.vocabulary"))
            for name in ("code.types", "code.subtokens", "message.words")
        }
        self.lstm = nn.LSTM(WIDTH, WIDTH, bidirectional=True)
        self.path = nn.Linear(4 * WIDTH, WIDTH)
        self.norm = nn.LayerNorm(WIDTH)
        self.gru = nn.GRUCell(WIDTH, WIDTH)
        self.node = nn.Linear(WIDTH, WIDTH)
        self.classifier = nn.Linear(2 * WIDTH, 1)

        def stored(name: str) -> Tensor:
            return (
                bundle.floats(name)[0]
                if name.endswith(("bias", "gain", "shift"))
                else bundle.floats(name).T
            )

        state = {
            "path.weight": torch.cat(
                [stored(f"code.{part}") for part in ("start", "path.weight", "end")],
                dim=1,
            ),
            "path.bias": stored("code.path.bias"),
            "norm.weight": stored("code.norm.gain"),
            "norm.bias": stored("code.norm.shift"),
        }
        for part in "weight", "bias":
            state[f"gru.{part}_ih"] = stored(f"message.gru.input.{part}")
            state[f"gru.{part}_hh"] = stored(f"message.gru.state.{part}")
            state[f"node.{part}"] = stored(f"message.output.{part}")
            state[f"classifier.{part}"] = stored(f"classifier.{part}")
        for direction, suffix in ("forward", "l0"), ("backward", "l0_reverse"):
            state[f"lstm.weight_ih_{suffix}"] = stored(f"code.{direction}.input.weight")
            state[f"lstm.bias_ih_{suffix}"] = stored(f"code.{direction}.input.bias")
            state[f"lstm.weight_hh_{suffix}"] = stored(f"code.{direction}.recurrent")
            state[f"lstm.bias_hh_{suffix}"] = torch.zeros(4 * WIDTH)
        self.load_state_dict(state)

    def embed(self, table: str, sequences: list[list[str]]) -> tuple[Tensor, ...]:
        vectors, ids = self.tables[table]
        flat = torch.tensor(
            [ids.get(token, 0) for tokens in sequences for token in tokens]
        )
        return vectors[flat].split([len(tokens) for tokens in sequences])

    def encode_code(self, paths: list[Json]) -> Tensor:
        if not paths:
            return torch.zeros(WIDTH)
        types = self.embed("code.types", [path["types"] for path in paths])
        _, (last, _) = self.lstm(
            nn.utils.rnn.pack_sequence(list(types), enforce_sorted=False)
        )  # (2)
        start, end = (
            nn.utils.rnn.pad_sequence(
                list(
                    self.embed(
                        "code.subtokens", [path[side]["subtokens"] for path in paths]
                    )
                )
            ).sum(0)  # (4)
            for side in ("start", "end")
        )
        joined = torch.cat([start, last[0], last[1], end], dim=1)  # (3)
        return self.norm(self.path(joined)).amax(0)  # (5)

    def encode_message(self, graph: Json) -> Tensor:
        if not graph["tokens"]:
            return torch.zeros(WIDTH)
        (states,) = self.embed("message.words", [graph["tokens"]])
        adjacent = torch.zeros(len(states), len(states))
        heads, dependents = ([edge[at] for edge in graph["edges"]] for at in (0, 1))
        adjacent[heads, dependents] = adjacent[dependents, heads] = 1
        for _ in range(self.hops):
            states = self.gru(adjacent @ states, states)  # (6), (7)
        return self.node(states).amax(0)  # (8)

    def forward(self, views: Json) -> float:
        joint = torch.cat(
            [self.encode_message(views["graph"]), self.encode_code(views["paths"])]
        )
        return float(self.classifier(joint))  # (9), before the sigmoid


def main() -> int:
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    random.seed(1)
    model = Espi(Bundle(Path(sys.argv[1]))).eval()
    english, by_extension = (
        spacy.load("en_core_web_sm", enable=["tok2vec", "parser"]),
        parsers(),
    )
    seconds = dict.fromkeys(["extraction", "processing", "inference"], 0.0)

    def timed(stage: str, work: Callable[..., Any], *arguments: Any) -> Any:
        start = time.process_time()
        result = work(*arguments)
        seconds[stage] += time.process_time() - start
        return result

    differences = []
    with open(sys.argv[2], encoding="utf-8") as lines:
        rust = json.loads(next(lines))
        for commit in map(json.loads, lines):
            functions = timed("extraction", extract, commit, by_extension)
            timed("processing", sample_paths, functions)
            timed("processing", message_graph, commit["message"], english)
            differences.append(
                abs(timed("inference", model, commit["views"]) - commit["logit"])
            )

    reference = {
        stage: 1000 * total / len(differences) for stage, total in seconds.items()
    }
    for times in rust, reference:
        times["total"] = sum(times.values())
    print(f"{'CPU ms a commit':<16}{'reference':>10}{'patchsift':>10}{'ratio':>7}")
    for stage, spent in reference.items():
        print(
            f"{stage:<16}{spent:>10.2f}{rust[stage]:>10.2f}{spent / rust[stage]:>7.1f}"
        )
    print(
        f"largest difference between logits over {len(differences)} commits: {max(differences):.1e}"
    )
    return int(not all(difference <= TOLERANCE for difference in differences))


if __name__ == "__main__":
    sys.exit(main())
