#!/bin/bash
# The long form of tests/host/check-healthy.sh: each open question and hazard alone, then each profile under each seed,
# which also draws its core. SEEDS, PROFILES and SWITCHES, lists of words, narrow it.
# shellcheck source=tests/check/proof.sh
source tests/check/proof.sh

BOARD='smp=8 sockets=2 threads=2'

sweep_runs() {
    local seed=100 switch profile smis
    for switch in ${SWITCHES-$(switches question; hazards)}; do
        echo "$((++seed)) $BOARD fault=$switch"
    done
    for seed in ${SEEDS-$(seq 20)}; do
        for profile in ${PROFILES-$(healthy_profiles)}; do
            # Most older parts cannot mark an SMI's microcode, which is a known false alarm (docs/oracle.md).
            [[ $profile == fam* && $profile != fam15h-excavator ]] && smis=' smi=0' || smis=
            echo "$seed $BOARD cpu=$profile core=$seed$smis"
        done
    done
}

sweep_runs | count_false_alarms "$BUILD/sweep.txt"
