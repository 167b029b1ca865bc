"""Exports all-MiniLM-L6-v2's word vectors for `patchsift train --word-vectors`.

Each line holds a WordPiece and its coordinates along the principal axes, the widest axis first,
so a model may take as many as it needs. Needs numpy, safetensors and huggingface_hub.
"""

import argparse
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors import safe_open

MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--width", type=int, default=128, help="numbers for each word")
    arguments = parser.parse_args()

    vocabulary = Path(hf_hub_download(MODEL, "vocab.txt")).read_text(encoding="utf-8")
    pieces = vocabulary.rstrip("\n").split("\n")
    with safe_open(hf_hub_download(MODEL, "model.safetensors"), "numpy") as weights:
        vectors = weights.get_tensor("embeddings.word_embeddings.weight")

    # Other scripts and the special tokens would take axes that English needs.
    kept = [
        at for at, p in enumerate(pieces) if p.isascii() and not p[1:].endswith("]")
    ]
    centred = vectors[kept].astype(np.float64)
    centred -= centred.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, : arguments.width]
    # An axis's sign is arbitrary; fixing it makes the file the same everywhere.
    axes = axes * np.sign(axes.sum(axis=0))

    with arguments.out.open("w", encoding="utf-8") as out:
        for at, row in zip(kept, centred @ axes, strict=True):
            print(pieces[at], *(f"{value:.4f}" for value in row), file=out)


if __name__ == "__main__":
    main()
