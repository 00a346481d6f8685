#!/bin/bash
# Usage: fleet.sh BUILD
# Times the page and the JUnit file of 1,000 logs: copies of a failing default run, each with its own label, in four
# steppings of four microcodes. Fails above the target.
set -euo pipefail
export LC_ALL=C

build=$1

LOGS=1000
TARGET_SECONDS=10

folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
mkdir "$folder/logs"
for ((i = 0; i < LOGS; i++)); do
    sed -E "/^label:/d; s/^vendor:/label: board-$i\n&/; s/stepping 0(.*cpuid 0x.......)0/stepping $((i % 4))\1$((i % 4))/
        s/^(microcode: .*).\$/\1$((i / 4 % 4))/" tests/host/format-2/fail.log | "$build/add_sums" >"$folder/logs/$i.log"
done

echo "$LOGS logs, $(cat "$folder"/logs/* | wc -c) bytes, on $(sed -n '/^model name/{s/.*: //p;q}' /proc/cpuinfo)"
for command in html junit; do
    status=0
    /usr/bin/time -q -f '%e %U %S %M' -o "$folder/time" "$build/ibsreport" "$command" "$folder/logs" -o "$folder/out" || status=$?
    ((status == 1)) || { echo "bench-fleet: $command exited with $status, not 1" >&2; exit 1; }
    awk -v command="$command" -v bytes="$(wc -c <"$folder/out")" -v target=$TARGET_SECONDS '{
        printf "%-5s %6.2f s (%.2f s of CPU) %6.1f MB of memory %6.1f MB written; the target of %d s is %s\n",
            command, $1, $2 + $3, $4 * 1024 / 1e6, bytes / 1e6, target, $1 < target ? "met" : "missed"
        exit $1 >= target
    }' "$folder/time"
done
