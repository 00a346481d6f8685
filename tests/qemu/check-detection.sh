#!/bin/bash
# slow
# Gives the model each of its defects in turn. The checks that tests/check/catches.txt names must then fail.
# DEFECTS, an ERE, narrows the run.
# shellcheck source=tests/check/proof.sh
source tests/check/proof.sh

detection_case() {
    local defect=$1 checks options id
    read -r _ checks options < <(grep "^$defect " tests/check/catches.txt)
    printf '%s\n' "case $defect is caught by ${checks:-no check}" "machine $BOARD" "model fault=$defect $options" \
        "args check --strict --only $checks" 'verdict FAIL'
    for id in ${checks//,/ }; do
        echo "expect ^not ok [0-9]+ $id\$"
    done
    # The probe cannot put right what such a unit refuses.
    [[ $defect != will_not_stop ]] || echo 'allow .'
}

run_and_count < <(for defect in $(switches defect | grep -E "${DEFECTS:-.}"); do detection_case "$defect"; done)
figure "defects caught: $passed of $total injected"
((passed == total))
