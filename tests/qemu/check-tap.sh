#!/bin/bash
# Perl's `prove` reads real output of `check`, and a seed gives the same results twice.
# shellcheck source=tests/harness/qemu.sh
source tests/harness/qemu.sh

SOME='--only op.load,op.store,mem.source,strmst.remote,strmst.census'

run_cases /dev/stdin "$scratch/logs" >"$scratch/results" <<END
case healthy
args check $SOME --seed 3
verdict PASS
case healthy again
args check $SOME --seed 3
verdict PASS
case failed
model fault=load_stuck_0
args check --only op.load,op.store
verdict FAIL
case waived
model fault=load_stuck_0
args check --only op.load,op.store --waive op
verdict PASS
END

# proves LOG STATUS ERE: prove takes the whole log, with all that surrounds the KTAP.
proves() {
    exits "$2" prove --norc --verbose --exec cat "$1" >"$scratch/prove.out" 2>&1
    local status=$?
    cat "$scratch/prove.out"
    ((status == 0)) && has "$scratch/prove.out" "$3"
}

ktap() {
    sed -n '/^KTAP/,/^result:/p' "$scratch/logs/$1.log"
}

sed '/^ok 2 /q' "$scratch/logs/1.log" >"$scratch/cut.log"

check "the four runs have their verdicts" has_count "$scratch/results" 4 '^ok'
check "prove passes a healthy run with a skip and a census" proves "$scratch/logs/1.log" 0 '^Files=1, Tests=5,'
check "prove names the failed check" proves "$scratch/logs/3.log" 1 'Failed test: +1$'
check "prove passes a waived failure, and notes a waiver that was not needed" \
    proves "$scratch/logs/4.log" 0 'TODO passed: +2$'
check "prove sees that a run was cut off" proves "$scratch/cut.log" 1 'planned 5 tests but ran 2'
check "the same seed gives the same results" diff <(ktap 1 | grep -E '^(not )?ok') <(ktap 2 | grep -E '^(not )?ok')
finish
