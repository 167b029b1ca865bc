"""Reads a patchsift bundle into torch tensors, and a corpus into dictionaries."""

import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
import zstandard
from safetensors import safe_open


class Bundle:
    def __init__(self, path: Path) -> None:
        with safe_open(path, "pt") as file:
            self.card: dict[str, Any] = json.loads(file.metadata()["patchsift"])["card"]
            self.tensors = {name: file.get_tensor(name) for name in file.offset_keys()}
        self.settings: dict[str, Any] = self.card["settings"]

    def floats(self, name: str) -> torch.Tensor:
        """A parameter as float32. A linear layer's weight has a row for each input."""
        tensor = self.tensors[name]
        if tensor.dtype == torch.int8:
            return tensor.float() * self.tensors[f"{name}.scales"][:, None]
        return tensor.float()

    def parameters(self) -> dict[str, torch.Tensor]:
        """Every parameter by name."""
        return {
            name: self.floats(name)
            for name, tensor in self.tensors.items()
            if tensor.dtype != torch.uint8 and not name.endswith(".scales")
        }

    def vocabulary(self, name: str) -> dict[str, int]:
        """Each word's id. They count from 1, since 0 is the unknown word."""
        words = self.tensors[name].numpy().tobytes().decode().split("\n")[:-1]
        return {word: number for number, word in enumerate(words, 1)}


def commits(corpus: Path, split: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each commit of a split, after its record's id."""
    for index in sorted((corpus / split).glob("*/index.json")):
        records = json.loads(index.read_bytes())["records"]
        with zstandard.open(index.with_name("commits.jsonl.zst")) as file:
            for record, line in zip(records, io.BufferedReader(file), strict=True):
                yield record["id"], json.loads(line)
