#!/bin/bash
# Usage: decode.sh BUILD
# Decodes one capture with perf and with ibsreport in turn, ROUNDS times, and compares the medians of the wall times.
# Fails below the target.
set -euo pipefail
export LC_ALL=C

build=$1
rounds=${ROUNDS:-3}

SAMPLES=200000
ZEN4=(0xa10f11 0xbff) # the newest CPU that perf 6.1 decodes in full

[[ -x /usr/bin/time ]] || { echo "bench-decode: no GNU time; run make setup-dev" >&2; exit 1; }
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT

# measure NAME COMMAND...: adds a line of seconds and peak KiB to the file NAME. The text is thrown away.
measure() {
    local start=$EPOCHREALTIME
    /usr/bin/time -f %M -o "$folder/memory" "${@:2}" >/dev/null
    awk -v start="$start" -v end="$EPOCHREALTIME" '{ print end - start, $1 }' "$folder/memory" >>"$folder/$1"
}

median() {
    sort -n "$folder/$1" | sed -n "$(((rounds + 1) / 2))p"
}

"$build/random_capture" "$folder/small.data" "${ZEN4[@]}" $SAMPLES op
"$build/random_capture" "$folder/large.data" "${ZEN4[@]}" $((10 * SAMPLES)) op
for ((round = 0; round < rounds; round++)); do
    measure perf perf report -D -i "$folder/small.data"
    measure small "$build/ibsreport" decode "$folder/small.data"
    measure large "$build/ibsreport" decode "$folder/large.data"
done

echo "Op samples decoded to text on $(sed -n '/^model name/{s/.*: //p;q}' /proc/cpuinfo), median of $rounds rounds"
echo "$(median perf) $(median small) $(median large)" | awk -v samples=$SAMPLES -v perf="$(perf --version)" '{
    row = "%-18s %8d samples %7.3f s %6.1f MB\n"
    printf row, "perf report -D", samples, $1, $2 * 1024 / 1e6
    printf row, "ibsreport decode", samples, $3, $4 * 1024 / 1e6
    printf row, "ibsreport decode", 10 * samples, $5, $6 * 1024 / 1e6
    printf "%s also dumps each event in hex, and builds its report.\n", perf
    met = $1 / $3 >= 50 && $6 * 1024 < 16e6 && $5 / $3 < 13
    printf "%.0fx as fast as perf; ten times the samples take %.1fx the time\n", $1 / $3, $5 / $3
    printf "the target of 50x, under 16 MB and in linear time is %s\n", met ? "met" : "missed"
    exit !met
}'
