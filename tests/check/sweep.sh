#!/bin/bash
# The long form of tests/qemu/check-healthy.sh: each open question and hazard alone, then each profile under each seed.
# SEEDS, PROFILES and SWITCHES, lists of words, narrow it.
# shellcheck source=tests/check/proof.sh
source tests/check/proof.sh

sweep_cases() {
    local seed=100 switch profile
    for switch in ${SWITCHES-$(switches question; hazards)}; do
        healthy_case "zen6 with $switch" $((++seed)) "fault=$switch"
    done
    for seed in ${SEEDS-$(seq 20)}; do
        for profile in ${PROFILES-$(healthy_profiles)}; do
            healthy_case "$profile" "$seed" "cpu=$profile"
        done
    done
}

count_false_alarms < <(sweep_cases)
