# shellcheck shell=bash
# What the two halves of the suite's proof share. Each writes a file of cases, runs it, and counts.
# shellcheck source=tests/harness/qemu.sh
source tests/harness/qemu.sh

BOARD='smp=8 sockets=2'
RUN_SECONDS=120

# switches KIND: the names of the model's defects, hazards or open questions.
switches() {
    tests/model/list-faults.sh "$1" | cut -f 2
}

# The profiles that have IBS, from the model's table.
healthy_profiles() {
    sed -n '/IBS_HIDDEN/d; s/^ *{"\([^"]*\)", AMD,.*/\1/p' tests/model/config/profiles.c
}

# The hazards that the suite meets in a boot that it shares: the others change how the firmware loads or starts it.
hazards() {
    switches hazard | grep -vxE 'no_mp_services|load_high|pci_locked_with_offset'
}

# healthy_case NAME SEED MODEL-OPTIONS: the whole suite, where even a warning is a false alarm.
healthy_case() {
    printf '%s\n' "case $1, seed $2" "machine $BOARD" "model seed=$2 $3" "args check --strict --seed $2" \
        'verdict PASS' 'refuse ^not ok' "seconds $RUN_SECONDS"
}

# run_and_count: runs the cases on standard input and prints their TAP. Sets `passed` and `total`.
run_and_count() {
    cat >"$scratch/cases"
    run_cases "$scratch/cases" "$scratch/logs" | tee "$scratch/results"
    passed=$(grep -c '^ok' "$scratch/results")
    total=$(grep -c '^case' "$scratch/cases")
}

# count_false_alarms: runs the healthy cases on standard input.
count_false_alarms() {
    run_and_count
    figure "false alarms: $((total - passed)) of $total healthy runs"
    ((passed == total))
}
