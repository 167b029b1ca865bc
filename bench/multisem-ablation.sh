#!/bin/sh
# Trains MultiSEM whole and without each level, and prints the four side by side on the test split.
# Usage: bench/multisem-ablation.sh CORPUS FOLDER [OPTION OF `patchsift train`...]
# The bundles stay in FOLDER. Run again after a kill, it goes on where it stopped.
set -eu
usage="usage: $0 CORPUS FOLDER [OPTION...]"
corpus=${1:?$usage} folder=${2:?$usage}
shift 2
patchsift=${PATCHSIFT:-patchsift}

mkdir -p "$folder"
for variant in whole no-tokens no-lines no-description; do
    flag=--$variant
    [ "$variant" != whole ] || flag=
    [ -f "$folder/$variant.safetensors" ] ||
        "$patchsift" train "$corpus" --model multisem --advisory-bonus 0 \
            --out "$folder/$variant.safetensors" ${flag:+"$flag"} "$@"
done
"$patchsift" eval "$corpus" --split test \
    --model "$folder/whole.safetensors" --model "$folder/no-tokens.safetensors" \
    --model "$folder/no-lines.safetensors" --model "$folder/no-description.safetensors"
