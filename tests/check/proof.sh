# shellcheck shell=bash
# What the proofs and measures of the suite share, on the host simulation and in QEMU.
export BUILD=${BUILD:-build} SEED=${SEED:-1} JOBS=${JOBS:-1}
export IBSSIM=${IBSSIM:-$BUILD/ibssim}

# What the measures of false alarms run on.
# shellcheck disable=SC2034
PROFILE_MIX=(zen6 zen5 zen6 zen4 zen6 zen3 zen6 zen2)

# switches KIND: the names of the model's defects, hazards or open questions.
switches() {
    tests/model/list-faults.sh "$1" | cut -f 2
}

# The profiles that have IBS, from the model's table.
healthy_profiles() {
    sed -n '/IBS_HIDDEN/d; s/^ *{"\([^"]*\)", AMD,.*/\1/p' tests/model/config/profiles.c
}

# The hazards that the suite meets in a boot that it shares: the others change how the firmware loads or starts it.
# Only parts before Zen 3 may need the enable edge. Two sources of empty NMIs at once are more than a part may have.
hazards() {
    switches hazard | grep -vxE 'no_mp_services|no_nonblocking_calls|load_high|pci_locked_with_offset' |
        grep -vxE 'fetch_needs_enable_edge|foreign_nmi'
}

# These two would mask other answers.
MASKING='physical_hidden|latency_saturates'

other_answers() {
    switches question | grep -vxE "$MASKING" | paste -sd ,
}

# draw N: so many of the lines on standard input, as SEED chooses. Every awk gives the same, unlike with its rand().
draw() {
    awk -v seed="$SEED" 'function next_random() { return state = state * 48271 % 2147483647 }
        BEGIN { state = seed % 2147483646 + 1; next_random(); next_random() }
        { printf "%d\t%s\n", next_random(), $0 }' | sort -n | awk -v count="$1" 'NR <= count' | cut -f 2-
}

# for_each_line FUNCTION: calls it with the words of each line on standard input, JOBS at a time.
# FUNCTION must print each line with one command, or the lines of two jobs may mix.
for_each_line() {
    # shellcheck disable=SC2046,SC2163
    export -f $(compgen -A function)
    xargs -r -L 1 -P "$JOBS" bash -c "set -o pipefail; $1 \"\$@\"" "$1"
}

# default_run OPTION...: prints how the simulated default run ends, as FAIL, warning, missed or error, and where.
default_run() {
    "$IBSSIM" stop=1 "$@" 2>&1 | read_ending
}

# The same from a log on standard input, which may stop at its first failure.
read_ending() {
    tr -d '\r' | awk '
        function end_as(how, where) { if (!ending) { ending = how; check = where } }
        /^(model: (misuse|error)|ibssim: )/ { trouble = 1 }
        /^not ok [0-9]+ [^ ]+$/ { end_as("FAIL", $4) }
        /^# alone: [^ ]+ failed on cpu / { end_as("FAIL", $3) }
        /^result: [a-z]+ FAIL/ { end_as("FAIL", $2) }
        /^ok [0-9]+ [^ ]+ # WARN/ && !warned { warned = $3 }
        /^ibsprobe: verdict PASS .* warnings=0/ { end_as("missed", "-") }
        /^ibsprobe: verdict PASS / { end_as("warning", warned ? warned : "-") }
        END { print ending == "FAIL" || (ending && !trouble) ? ending " " check : "error -" }'
}

# The boards on which a defect is tried, from the cheapest. The launcher and the simulation take the same words.
BOARDS='smp=1
smp=2
smp=4 sockets=2
smp=2 threads=2
smp=2 ccx=2
smp=2 nodes=2
smp=8 sockets=2
smp=32 sockets=2 nodes=2 ccx=2 threads=2 far_nodes=1'
export BOARDS

# catches DEFECT: prints [SUPPLIER+]CHECK,... and the model's options. A supplier gives records, and need not fail.
catches() {
    sed -n "/^$1 /{s/^$1  *//p;q}" tests/check/catches.txt
}

# board_that_shows DEFECT [CHECKS OPTION...]: the first on which all its checks fail in the simulation, if there is one.
board_that_shows() {
    local checks options board ids failed
    read -r checks options < <(if (($# > 1)); then echo "${*:2}"; else catches "$1"; fi)
    IFS=, read -ra ids <<<"${checks#*+}"
    while ((${#ids[@]})) && read -r board; do
        # shellcheck disable=SC2086
        failed=$("$IBSSIM" $board "seed=$SEED" "fault=$1" $options -- check --strict --only "${checks//+/,}" 2>&1 |
            grep -cE "^not ok [0-9]+ ($(IFS='|' && echo "${ids[*]}"))\$")
        ((failed < ${#ids[@]})) || { echo "$board" && return; }
    done <<<"$BOARDS"
    return 1
}

# strict_check OPTION...: the command that a healthy model with these options must pass.
strict_check() {
    local skips=
    # A part that often clears a valid bit, and leaves the right value behind it, does not keep to that trend.
    [[ ! $* =~ (=|,)(rip_invalid|physical_address_missing) ]] || skips+=,records.withheld
    # Nor does one that sends an empty NMI for one record in eight.
    [[ ! $* =~ (=|,)(empty_nmi|foreign_nmi) ]] || skips+=,setup.doubled
    # With no physical address in any record, what needs one is blocked.
    [[ $* != *physical_hidden* ]] || skips+=,mem.physical,modes.remap,fetch.physical,records.physical,records.fetchphys,records.profphys
    echo "check --strict${skips:+ --skip ${skips#,}}"
}

# healthy_run SEED OPTION...: the whole suite, where even a warning is a false alarm. Prints one line for `as_tap`.
healthy_run() {
    local command log
    read -ra command <<<"seed=$1 odd=0 ${*:2} -- $(strict_check "${@:2}") --seed $1"
    command=("$IBSSIM" "${command[@]}")
    if log=$("${command[@]}" 2>&1) && [[ $log == *' warnings=0'* ]]; then
        echo "ok seed=$1 ${*:2}" | cut -c -120
    else
        echo "not ok ${command[*]}: $(grep -E '^(not ok|ok .* WARN|model: misuse|ibssim:)' <<<"$log" | paste -sd ';')"
    fi
}

# as_tap: numbers the lines on standard input, which begin with `ok` or `not ok`. Fails unless all are ok.
as_tap() {
    awk '{ failed += /^not/; sub(/ok/, "ok " NR " -"); print } END { print "1.." NR; exit failed || !NR }'
}

# count_false_alarms FILE: gives each line on standard input to healthy_run, and keeps the results in FILE.
count_false_alarms() {
    for_each_line healthy_run >"$1"
    echo "# figure: false alarms: $(grep -c '^not' "$1") of $(wc -l <"$1") healthy runs in the simulation"
    as_tap <"$1"
}
