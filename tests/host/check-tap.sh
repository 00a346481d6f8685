#!/bin/bash
# Perl's `prove` reads what `check` prints in the simulation.
# shellcheck source=tests/harness/tap.sh
source tests/harness/tap.sh

"$BUILD/ibssim" smp=2 -- check --only op.load,op.store,mem.source,strmst.remote,strmst.census >"$scratch/healthy.log" 2>&1
"$BUILD/ibssim" fault=load_stuck_0 -- check --only op.load,op.store >"$scratch/failed.log" 2>&1
"$BUILD/ibssim" fault=load_stuck_0 -- check --only op.load,op.store --waive op >"$scratch/waived.log" 2>&1

# proves LOG STATUS ERE: prove takes the whole log, with all that surrounds the KTAP.
proves() {
    exits "$2" prove --norc --verbose --exec cat "$1" >"$scratch/prove.out" 2>&1
    local status=$?
    cat "$scratch/prove.out"
    ((status == 0)) && has "$scratch/prove.out" "$3"
}

sed '/^ok 2 /q' "$scratch/healthy.log" >"$scratch/cut.log"

check "prove passes a healthy run with a skip and a census" proves "$scratch/healthy.log" 0 '^Files=1, Tests=5,'
check "prove names the failed check" proves "$scratch/failed.log" 1 'Failed test: +1$'
check "prove passes a waived failure, and notes a waiver that was not needed" \
    proves "$scratch/waived.log" 0 'TODO passed: +2$'
check "prove sees that a run was cut off" proves "$scratch/cut.log" 1 'planned 5 tests but ran 2'
finish
