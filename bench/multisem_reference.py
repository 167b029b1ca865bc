"""MultiSEM in plain PyTorch, from the paper and docs/multisem.md, to check and time the Rust model.

Scores a corpus's split on one thread, in padded batches of similar length. With --against, it
fails unless every logit is within 1e-4 of those that the `logits` example printed.
"""

import argparse
import functools
import itertools
import re
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from bundle import Bundle, commits
from torch import Tensor
from torch.nn import functional as F

MESSAGE, SUMMARY, PATH, HEADING, CONTEXT, ADDED, REMOVED, TEST, OTHER = range(9)
CODE_MARKS = {" ": CONTEXT, "+": ADDED, "-": REMOVED}
ADVISORY = re.compile(
    r"CVE[-_ ]?\d{4}[-_]\d{3,}|GHSA(?:-[a-z0-9]{4}){3}|(?:RUSTSEC|PYSEC|OSV)-\d{4}-\d+"
    r"|\bGO-20\d\d-\d{4,}",
    re.IGNORECASE | re.ASCII,
)
BOOKKEEPING = re.compile(
    r"^(?i:(?:signed-off|reviewed|acked|co-authored)-by|(?:change|message|git-svn)-id):.*"
    r"|^\(cherry.*|\b[0-9a-f]{7,}\b",
    re.MULTILINE | re.ASCII,
)
WORDS = r"[a-z]+|[A-Z]+(?=[A-Z][a-z])|[A-Z]{2,}|[A-Z][a-z]*|0[xX][0-9a-fA-F]*|[0-9]+|[^\0-\x7f]"
OPERATORS = (
    r"[=!]==|[-=!<>+*|&:]=|[-=]>|/\*|\*/|&&|\|\||<<|>>|\+\+|--|::|//|\.\.|[^\0- _]"
)
PROSE, CODE = re.compile(WORDS), re.compile(f"{WORDS}|{OPERATORS}")

# Token ids, their marks, each line's mark and ids, and the description's ids.
Levels = tuple[list[int], list[int], list[list[int]], list[int]]
# Vectors as [commit, place, width], and which places are not padding.
Padded = tuple[Tensor, Tensor]


def summary(files: list[dict[str, Any]]) -> list[str]:
    code = [f["counts"] for f in files if f["role"] == "code" and f["counts"]]
    counts = {side: sum(count[side] for count in code) for side in ("added", "removed")}
    for name in ("code", "tests", "builds", "docs"):
        counts[name] = sum(f["role"] == name.removesuffix("s") for f in files)
    return [f"<{name}:{min(count.bit_length(), 10)}>" for name, count in counts.items()]


def hunk_lines(file: dict[str, Any]) -> Iterator[tuple[int, str]]:
    beside = TEST if file["role"] == "test" else OTHER
    marks = CODE_MARKS if file["role"] == "code" else {"+": beside}
    for hunk in file["hunks"]:
        if file["role"] == "code" and hunk["heading"]:
            yield HEADING, hunk["heading"]
        for line in hunk["body"].split("\n")[:-1]:
            if line[0] in marks and line[1:].strip(" \t\f\r"):
                yield marks[line[0]], line[1:]


def diff_lines(files: list[dict[str, Any]]) -> Iterator[tuple[int, str]]:
    for file in files:
        yield PATH, file["path"]
        yield from itertools.islice(
            hunk_lines(file), None if file["role"] == "code" else 8
        )


class MultiSem:
    def __init__(self, bundle: Bundle) -> None:
        self.options, self.weights = bundle.settings, bundle.parameters()
        vocabulary = bundle.vocabulary("vocabulary")
        self.first_mark = len(vocabulary) + 1
        for name, weight in self.weights.items():
            if convolution := re.match(r"(?:tokens|lines|description)\.(\d+)\.", name):
                self.weights[name] = self.for_conv1d(name, weight, int(convolution[1]))

        @functools.cache
        def word_id(word: str) -> int:
            if word[0].isdigit() and len(word) > 1:
                word = "<number>"
            return vocabulary.get(word[:24].lower() if word.isascii() else word, 0)

        self.word_id = word_id

    def for_conv1d(self, name: str, weight: Tensor, channel: int) -> Tensor:
        size, filters = self.options["kernels"][channel], self.options["filters"]
        if name.endswith("bias"):
            return weight[0]
        if name.endswith("taps"):
            return weight.view(-1, size, filters).permute(2, 0, 1).contiguous()
        return weight.view(-1, filters, filters).permute(2, 1, 0).contiguous()

    def read(self, commit: dict[str, Any]) -> Levels:
        options, files = self.options, commit["files"]
        message = commit["message"].encode()[:8192].decode(errors="ignore")
        message = BOOKKEEPING.sub(" ", ADVISORY.sub(" ", message))
        words = ["<line>", *PROSE.findall(message)[: options["most_words"]]]
        texts = [(SUMMARY, summary(files))]
        for mark, text in itertools.islice(diff_lines(files), options["most_lines"]):
            texts.append((mark, CODE.findall(ADVISORY.sub(" ", text))[:32]))
        tokens: list[int] = []
        marks: list[int] = []
        lines = []
        for mark, parts in texts:
            ids = list(map(self.word_id, ["<line>", *parts]))
            lines.append([self.first_mark + mark, *ids])
            if mark != CONTEXT:
                tokens += ids
                marks += [self.first_mark + mark] * len(ids)
        most = options["most_tokens"]
        return tokens[:most], marks[:most], lines, list(map(self.word_id, words))

    def linear(self, name: str, x: Tensor) -> Tensor:
        return x @ self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]

    def encode(self, level: str, rows: Tensor, lengths: list[int]) -> Padded:
        """Equations 1 and 2."""
        mask = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
        embedded = rows.new_zeros(*mask.shape, rows.shape[1])
        embedded[mask] = rows
        embedded, keep = embedded.transpose(1, 2).contiguous(), mask[:, None].float()

        def convolve(x: Tensor, weight: str, bias: str = "") -> Tensor:
            return F.conv1d(
                x, self.weights[weight], self.weights.get(bias), padding="same"
            )

        channels = []
        for channel in range(len(self.options["kernels"])):
            name = f"{level}.{channel}"
            x = convolve(embedded, f"{name}.taps", f"{name}.bias").tanh() * keep
            for block in range(self.options["residual_blocks"]):
                name = f"{level}.{channel}.{block}"
                x1 = (
                    convolve(x, f"{name}.first.weight", f"{name}.first.bias").tanh()
                    * keep
                )
                x2 = convolve(x1, f"{name}.second")
                x3 = convolve(x, f"{name}.shortcut.weight", f"{name}.shortcut.bias")
                x = (x2 + x3).tanh() * keep
            channels.append(x)
        return torch.cat(channels, 1).transpose(1, 2), mask

    def align(self, x: Tensor, mask: Tensor) -> Padded:
        """Equations 3 to 6."""
        window, (count, length, width) = self.options["window"], x.shape
        x = F.pad(x, (0, 0, 0, -length % window)).view(count, -1, window, width)
        mask = F.pad(mask, (0, -length % window)).view(count, -1, window)
        last = (mask.sum(2) - 1).clamp(min=0)[..., None, None].expand(-1, -1, 1, width)
        queries, key = (
            x @ self.weights["pool.query"].T,
            self.linear("pool.key", x.gather(2, last)),
        )
        scores = x @ self.weights["pool.score"].T + queries @ key.mT / width**0.5
        shares = scores.masked_fill(~mask[..., None], -1e30).softmax(2)
        return self.linear("refine", (shares * x).sum(2)).relu(), mask.any(2)

    def logits(self, batch: list[Levels]) -> Tensor:
        tokens, marks, lines, words = zip(*batch, strict=True)
        table, code, joined = self.weights["embeddings"], [], []
        if not self.options["no_tokens"]:
            rows = F.embedding(flat(tokens), table) + F.embedding(flat(marks), table)
            code.append(self.encode("tokens", rows, list(map(len, tokens))))
        if not self.options["no_lines"]:
            bags = list(itertools.chain(*lines))
            sizes = torch.tensor(list(map(len, bags)))
            rows = F.embedding_bag(
                flat(bags), table, sizes.cumsum(0) - sizes, mode="sum"
            )
            code.append(
                self.encode(
                    "lines", rows / sizes[:, None].sqrt(), list(map(len, lines))
                )
            )
        if code:
            joined.append(self.align(*join(code)))
        if not self.options["no_description"]:
            rows = F.embedding(flat(words), table) + table[self.first_mark + MESSAGE]
            joined.append(self.encode("description", rows, list(map(len, words))))
        local, mask = join(joined)

        # Equations 7 and 8.
        q, k, v = (
            self.linear(f"attention.{n}", local)[:, None]
            for n in ("query", "key", "value")
        )
        x = F.scaled_dot_product_attention(q, k, v, mask[:, None, None])[:, 0] + local
        if self.options["final_pooling"] == "max":
            pooled = x.masked_fill(~mask[..., None], -torch.inf).amax(1)
        else:
            pooled = (x * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        return self.linear("output", pooled)[:, 0]


def flat(lists: Any) -> Tensor:
    return torch.tensor(list(itertools.chain(*lists)))


def join(parts: list[Padded]) -> Padded:
    """Each commit's vectors one after another, with the padding moved to the end."""
    x, mask = (torch.cat(tensors, 1) for tensors in zip(*parts, strict=True))
    order = (~mask).argsort(dim=1, stable=True)[:, : int(mask.sum(1).max())]
    return x[torch.arange(len(x))[:, None], order], mask.gather(1, order)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", type=Path)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("split")
    parser.add_argument("--batch-size", type=int, default=32)
    parser.add_argument(
        "--against", type=Path, help="lines of an id, a tab and a logit"
    )
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)

    started = time.process_time()
    model = MultiSem(Bundle(arguments.bundle))
    logits: list[tuple[str, float]] = []
    in_network = 0.0
    stream = commits(arguments.corpus, arguments.split)
    while read := [(name, model.read(c)) for name, c in itertools.islice(stream, 2048)]:
        in_network -= time.process_time()
        read.sort(key=lambda row: (len(row[1][3]) // 32, len(row[1][0])))
        for at in range(0, len(read), arguments.batch_size):
            names, batch = zip(*read[at : at + arguments.batch_size], strict=True)
            logits += zip(names, model.logits(list(batch)).tolist(), strict=True)
        in_network += time.process_time()
    in_all, each = time.process_time() - started, 1000 / len(logits)
    print(
        f"{len(logits)} commits in {in_all:.2f} s of CPU: {in_all * each:.3f} ms each,",
        end=" ",
    )
    print(f"of which {in_network * each:.3f} ms in the network")

    if arguments.against:
        rows = (
            line.rsplit("\t", 1) for line in arguments.against.read_text().splitlines()
        )
        theirs = sorted((name, float(logit)) for name, logit in rows)
        pairs = list(zip(sorted(logits), theirs, strict=True))
        worst = max(abs(a[1] - b[1]) for a, b in pairs)
        print(f"largest difference in a logit: {worst:.1e}")
        sys.exit(not all(a[0] == b[0] and abs(a[1] - b[1]) <= 1e-4 for a, b in pairs))


if __name__ == "__main__":
    main()
