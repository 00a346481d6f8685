#!/bin/bash
# slow
# No false alarm: every profile with its errata, every open question answered the other way, and every hazard.
# `make sweep` does the same with 20 seeds, and with one switch at a time.
# shellcheck source=tests/check/proof.sh
source tests/check/proof.sh

# These two would mask other answers, so they have a run of their own.
MASKING='physical_hidden|latency_saturates'

healthy_cases() {
    local seed=0 profile
    for profile in $(healthy_profiles); do
        healthy_case "$profile" $((++seed)) "cpu=$profile"
    done
    for profile in zen6 zen3; do
        healthy_case "$profile with the other answers" $((++seed)) \
            "cpu=$profile fault=$(switches question | grep -vxE "$MASKING" | paste -sd ,)"
    done
    healthy_case "zen6 with ${MASKING/|/ and }" $((++seed)) "fault=${MASKING/|/,}"
    healthy_case 'zen6 with every hazard' $((++seed)) "fault=$(hazards | paste -sd ,)"
}

count_false_alarms < <(healthy_cases)
