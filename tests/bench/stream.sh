#!/bin/bash
# Usage: stream.sh PROGRAM
# Runs likwid-bench and each kernel in turn on one core, ROUNDS times, and compares the medians. Fails below the target.
set -euo pipefail

program=$1
rounds=${ROUNDS:-9}

BYTES=1000000000 # what likwid-bench means by 1GB
PASSES=10
PEER=store_mem_avx
KERNELS=(stream_vmovntdq_64 stream_vmovntdq_32 stream_movntdq_16 stream_movnti_8 stream_clzero_64 stream_mov_32)

command -v likwid-bench >/dev/null || { echo "bench-stream: no likwid-bench; run make setup-dev" >&2; exit 1; }
declare -A rates

median() {
    tr ' ' '\n' <<<"${rates[$1]}" | sort -n | awk 'NF { rate[++n] = $1 }
        END { if (n) printf "%.0f %.0f %.0f\n", (rate[int((n + 1) / 2)] + rate[int(n / 2) + 1]) / 2, rate[1], rate[n] }'
}

for ((round = 0; round < rounds; round++)); do
    report=$(likwid-bench -t $PEER -w S0:1GB:1 -i $PASSES 2>&1) || { echo "$report" >&2; exit 1; }
    core=$(sed -n 's/^Group.*running on hwthread \([0-9]*\).*/\1/p' <<<"$report" | head -n 1)
    rates[$PEER]+=" $(awk '$1 == "MByte/s:" { print $2 }' <<<"$report")"
    for kernel in "${KERNELS[@]}"; do
        rates[$kernel]+=" $(taskset -c "$core" "$program" "$kernel" $BYTES $PASSES)"
    done
done

echo "Stores over 1 GB on CPU $core ($(sed -n '/^model name/{s/.*: //p;q}' /proc/cpuinfo)), $rounds rounds, in MB/s"
for name in $PEER "${KERNELS[@]}"; do
    echo "$name $(median "$name")"
done | awk '
    BEGIN { printf "%-20s %8s %8s %8s %7s\n", "", "median", "least", "most", "ratio" }
    NR == 1 { peer = $2; $1 = "likwid-bench" }
    NF == 1 { printf "%-20s not on this CPU\n", $1; next }
    { printf "%-20s %8d %8d %8d %6.3fx\n", $1, $2, $3, $4, $2 / peer }
    NR > 1 && $2 > best { best = $2; name = $1 }
    /movnt/ && $2 > movnt { movnt = $2 }
    END {
        printf "best MOVNT kernel, which is like for like: %.3fx\n", movnt / peer
        printf "best kernel, %s: %.3fx; the target of 1.0x is %s\n", name, best / peer, (best < peer ? "missed" : "met")
        exit best < peer
    }'
