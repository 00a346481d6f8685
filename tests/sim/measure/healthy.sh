#!/bin/bash
# Usage: healthy.sh RESULTS
# Bounds the false alarms of a healthy board of 768 threads, from many runs on small ones. docs/dev/scores.md gives the
# method. PERCENT takes a share of the runs; the bounds are then too wide for the targets, so only an alarm fails it.
set -euo pipefail
results=${1:?usage: healthy.sh RESULTS}
# shellcheck source=tests/check/proof.sh
source tests/check/proof.sh

PERCENT=${PERCENT:-100}
PLAIN_RUNS=11600 LONE_CHECK_RUNS=600 LONE_TIMED_RUNS=3000 DENSE_RUNS=600 TIMED_RUNS=768

# About one odd record for each program that the probe samples.
LONE_GAP=100
DENSE_ODDS=4000

# Between them they have siblings, and a line at each distance.
SMALL_BOARDS=('smp=4 sockets=2' 'smp=4 threads=2 ccx=2' 'smp=4 nodes=2 threads=2 far_nodes=1')

# runs PART COUNT OPTION...: each has a seed and a core of its own.
next=$((SEED * 1000000))
runs() {
    local i count board=smp=1
    count=$(awk "BEGIN { print int($2 * $PERCENT / 100 + 0.5) }")
    for ((i = 0; i < count; i++, next++)); do
        [[ $1 != plain ]] || board=${SMALL_BOARDS[next % ${#SMALL_BOARDS[@]}]}
        echo "$1 $board cpu=${PROFILE_MIX[next % ${#PROFILE_MIX[@]}]} core=$next seed=$next ${*:3} --seed $next"
    done
}

# shellcheck disable=SC2317 # for_each_line calls it
try_board() {
    local log ending
    log=$("$IBSSIM" "${@:2}" 2>&1)
    ending=$(read_ending <<<"$log")
    echo "$1 $ending $(sed -n 's/^sim: //p' <<<"$log" | paste -sd ' ') : ${*:2}"
}

# The runs are shuffled, so that an alarm in any part shows early in the results.
{
    runs plain $PLAIN_RUNS odd=0 -- --for 20ms
    runs timed $TIMED_RUNS odd=0 -- exercise --for 1800ms
    runs lone $LONE_CHECK_RUNS odd=0 odd_gap=$LONE_GAP no_sums=1 -- check
    runs lone $LONE_TIMED_RUNS odd=0 odd_gap=$LONE_GAP no_sums=1 -- exercise --for 1800ms
    runs dense $DENSE_RUNS odd=$DENSE_ODDS no_sums=1 -- check
} | shuf | for_each_line try_board >"$results"
awk -v whole="$(awk "BEGIN { print ($PERCENT >= 100) }")" -v dense_odds=$DENSE_ODDS \
    -f tests/sim/measure/bounds.awk "$results"
