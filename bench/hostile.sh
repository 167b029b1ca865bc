#!/usr/bin/env bash
# Feeds oversized inputs to every model, within 2 GiB of address space and a minute each.
# Usage: bench/hostile.sh    Needs 1.3 GB of scratch space, and patchsift on PATH.
set -eu
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

head_of() { printf 'Fix\n\n--- /dev/null\n+++ b/a.c\n@@ -0,0 +1,%s @@\n' "$1"; }
repeat() { head -c "$2" /dev/zero | tr '\0' "$1"; }
commit() { git -C "$1" -c user.name=bot -c user.email=bot@example.org commit -q -m Fix; }

{ head_of 100000000 && yes '+int value' | head -n 100000000; } >1gb.patch
gzip -1 <1gb.patch >1gb.patch.gz
{ head_of 1 && printf + && repeat x 1000000000; } | gzip >bomb.patch.gz
{ head_of 1 && printf + && repeat x 50000000 && echo; } >long-line.patch
seq 100000 | sed 's|.*|--- /dev/null\n+++ b/&.c\n@@ -0,0 +1 @@\n+int a&;|' >many-files.patch
for name in long-line many-files brackets; do git init -q $name; done
repeat x 50000000 >long-line/a.c
{ echo 'int f() { return' && repeat '(' 100000 | fold && repeat ')' 100000 | fold && echo '; }'; } >brackets/a.c
git -C long-line add a.c && git -C brackets add a.c
blob=$(echo 'int a;' | git -C many-files hash-object -w --stdin)
seq 100000 | sed "s|.*|100644 $blob\t&.c|" | git -C many-files update-index --index-info
for name in long-line many-files brackets; do commit $name; done

for input in bomb.patch.gz 1gb.patch.gz 1gb.patch long-line.patch long-line many-files.patch many-files brackets; do
    for model in cascade encoder espi multisem; do
        (
            ulimit -v $((2 << 20))
            /usr/bin/time -q -o usage -f '%e s, %M kB, exit %x' \
                timeout 60 patchsift scan "$input" --model $model --jobs 2 >/dev/null 2>said || true
            printf '%-17s %-9s %s: %s\n' "$input" $model "$(cat usage)" "$(head -n 1 said)"
        )
    done
done
