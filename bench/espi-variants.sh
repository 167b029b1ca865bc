#!/bin/sh
# Trains one family of E-SPI's variants, and prints them side by side.
# Usage: bench/espi-variants.sh ablation|paths|ratio|hops CORPUS FOLDER [OPTION OF `patchsift train`...]
# The bundles stay in FOLDER, where families share them: give each set of options its own folder.
# Run again after a kill, it goes on where it stopped. EVAL holds options of `patchsift eval`.
set -eu
usage="usage: $0 ablation|paths|ratio|hops CORPUS FOLDER [OPTION...]"
family=${1:?$usage} corpus=${2:?$usage} folder=${3:?$usage}
shift 3
patchsift=${PATCHSIFT:-patchsift}

# The paper turns the message off to study the paths. Hops are chosen, so they never meet the test split.
split=test off=--code-only
case $family in
ablation) variants="code-only no-context no-changes" ;;
paths) variants="paths=100 paths=300 code-only paths=700 paths=900" ;;
ratio) variants="ratio=0.25 ratio=0.5 code-only ratio=2 ratio=10" ;;
hops) variants="hops=1 hops=2 hops=3 hops=4" split=validation off=--message-only ;;
*) echo "$usage" >&2 && exit 2 ;;
esac

mkdir -p "$folder"
for variant in $variants; do
    flag=--$variant
    [ "$flag" != "$off" ] || flag=
    [ -f "$folder/$variant.safetensors" ] ||
        "$patchsift" train "$corpus" --model espi --advisory-bonus 0 \
            --out "$folder/$variant.safetensors" "$off" ${flag:+"$flag"} "$@"
done
set --
for variant in $variants; do
    set -- "$@" --model "$folder/$variant.safetensors"
done
# shellcheck disable=SC2086 # EVAL is a list of words
"$patchsift" eval "$corpus" --split "$split" ${EVAL:-} "$@"
