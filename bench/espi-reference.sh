#!/bin/sh
# Checks E-SPI's logits against bench/espi_reference.py, and times both on one core.
# Usage: bench/espi-reference.sh CORPUS [BUNDLE [NEGATIVES [SHARE]]]
# PYTHON needs torch, safetensors, zstandard, spacy with en_core_web_sm, tree-sitter and the 11 grammars.
set -eu
corpus=${1:?usage: $0 CORPUS [BUNDLE [NEGATIVES [SHARE]]]}
bench=$(dirname "$0")
bundle=${2:-$bench/../weights/espi.safetensors}
commits=$(mktemp)
trap 'rm -f "$commits"' EXIT
export RAYON_NUM_THREADS=1 OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1

"${CARGO:-cargo}" run --quiet --release --manifest-path "$bench/../Cargo.toml" \
    -p patchsift-espi --example stages -- "$corpus" "$bundle" "${3:-40}" "${4:-0.25}" >"$commits"
"${PYTHON:-python3}" "$bench/espi_reference.py" "$bundle" "$commits"
