#!/bin/bash
# Usage: masking.sh RESULTS
# Looks for a failure that another defect, or its waiver, turns into a PASS; and for a healthy board that FAILs.
# PAIRS and MIXES say how many runs of each kind SEED draws. docs/dev/scores.md gives the method.
set -euo pipefail
results=${1:?usage: masking.sh RESULTS}
# shellcheck source=tests/check/proof.sh
source tests/check/proof.sh

PAIRS=${PAIRS:-2000} MIXES=${MIXES:-400}

mapfile -t faults < <(switches defect | grep -v ^erratum_ && printf '%s\n' nmi_storm ap_hangs ap_hangs_armed ap_hangs_at_barrier)
mapfile -t harmless < <(hazards && switches question)
mapfile -t profiles < <(healthy_profiles)
small_boards=('smp=2 sockets=2' 'smp=2 threads=2' 'smp=2 ccx=2' 'smp=2 nodes=2' smp=3)
commands=('--for 20ms' check 'check --one-at-a-time' record 'record -a -e ibs_op//,ibs_fetch// load size=2M' 'exercise -n 40'
    'record -e ibs_op/l3missonly/ chase' 'info -a' 'bench -C 1')

state=$((SEED % 2147483646 + 1))

# pick WORD...: leaves one of them in `picked`.
pick() {
    state=$((state * 48271 % 2147483647))
    picked=${*:1+state/16%$#:1}
}

# The groups of the checks that catch these defects.
groups_of() {
    for fault; do catches "$fault"; done | cut -d ' ' -f 1 | tr '+,' '\n' | cut -d . -f 1 | sort -u | paste -sd ,
}

draw_pairs() {
    local i known new line
    for ((i = 0; i < PAIRS; i++)); do
        pick "${faults[@]}" && known=$picked
        pick "${faults[@]}" && new=$picked
        pick "${small_boards[@]}" && line="$known $new $picked seed=$i odd=0"
        pick '' '' cpu_with_fault=1 && line+=" $picked --"
        pick check check check 'check --strict' '--for 20ms' '--for 20ms' 'record -a' 'exercise -n 30' && line+=" $picked"
        [[ $picked != check* ]] || { pick '' "--only setup,$(groups_of "$known" "$new")" "--only $(groups_of "$new" lvt_in_use)" && line+=" $picked"; }
        [[ $line == *' -a' ]] || { pick '' '' '' '-C 1' && line+=" $picked"; }
        echo "${line//,,/,} --seed $i" | sed 's/, / /'
    done
}

draw_mixes() {
    local i line
    for ((i = 0; i < MIXES; i++)); do
        pick "${small_boards[@]}" && line="$picked seed=$i core=$i"
        pick zen6 zen6 zen6 zen6 zen6 zen6 zen6 zen6 zen6 zen6 zen6 zen6 "${profiles[@]}" && line+=" cpu=$picked fault="
        for _ in 1 2 3 4 5 6; do pick "${harmless[@]}" && line+=$picked,; done
        pick "${commands[@]}" && echo "${line%,} -- $picked"
    done
}

# A defect that fails only by luck cannot be said to be masked when it does not.
# shellcheck disable=SC2317 # try_pair calls it
always_fails() {
    local seed
    for seed in {1..32}; do
        [[ $("$IBSSIM" stop=1 "${@/#seed=/seed=$seed}" 2>&1) != *'ibsprobe: verdict PASS'* ]] || return
    done
}

# takes_its_place FAILURES WORD...: the run fails, but in none of the ways of the known defect. The second defect has
# then stopped the first from showing, so the failure that a waiver lifted is the only one with the id that it names.
# shellcheck disable=SC2317 # try_pair calls it
takes_its_place() {
    local failures
    failures=$("$IBSSIM" "${@:2}" 2>&1 | awk '/^failed: / { print $3 }')
    [[ $failures ]] && ! grep -qFxf <(cut -d ' ' -f 3 <<<"$1") <<<"$failures"
}

# never_acts KNOWN NEW WORD...: the raw records and figures that the run stores are the same without the second defect.
# shellcheck disable=SC2317 # try_pair calls it
never_acts() {
    local sticks status
    sticks=$(mktemp -d)
    mkdir "$sticks"/{one,both}
    "$IBSSIM" "folder=$sticks/one" "fault=$1" "${@:3}" &>/dev/null
    "$IBSSIM" "folder=$sticks/both" "fault=$1,$2" "${@:3}" &>/dev/null
    cmp -s "$sticks"/{one,both}/results/0001.evidence
    status=$?
    rm -r "$sticks"
    return $status
}

# A lab waives every id that the known defect fails. Whatever only the new one fails must then still keep PASS away.
# shellcheck disable=SC2317 # for_each_line calls it
try_pair() {
    local known=$1 new=$2 of_known news waived log outcome
    shift 2
    of_known=$("$IBSSIM" "fault=$known" "$@" 2>&1 | grep '^failed: ')
    news=$("$IBSSIM" "fault=$new" "$@" 2>&1 |
        awk -v known="$of_known" '/^failed: / && ($2 == "-" || !index(known "\n", " " $3 "\n")) { print $2 }')
    waived=$(sort -u <<<"$of_known" | awk 'NF && $2 != "-" { print $2 }' | paste -sd ,)
    [[ $news ]] || { echo "idle $known $new $*" && return; }
    log=$("$IBSSIM" stop=1 "fault=$known,$new" "$@" ${waived:+--waive "$waived"} 2>&1)
    if [[ $log != *'ibsprobe: verdict PASS'* ]]; then
        outcome=shown
    elif [[ $waived ]] && takes_its_place "$of_known" "fault=$known,$new" "$@"; then
        outcome=replaced
    elif never_acts "$known" "$new" "$@"; then
        outcome=inert
    elif always_fails "fault=$new" "$@"; then
        outcome=masked
    else
        outcome=lucky
    fi
    echo "$outcome fault=$known,$new $* ${waived:+--waive $waived}"
}

# shellcheck disable=SC2317 # for_each_line calls it
try_mix() {
    local log outcome=alarm
    log=$("$IBSSIM" "$@" 2>&1)
    [[ $log =~ 'ibsprobe: verdict '(PASS|ERROR|UNSUPPORTED) && $log != *'model: misuse'* ]] && outcome=healthy
    echo "$outcome $*"
}

{
    draw_pairs | for_each_line try_pair
    draw_mixes | for_each_line try_mix
} >"$results"
awk '{ count[$1]++ }
    $1 == "masked" || $1 == "alarm"
    END {
        printf "of %d pairs, %d have a second failure to show, and %d of those pass\n",
            NR - count["healthy"] - count["alarm"], count["shown"] + count["masked"], count["masked"]
        printf "in %d more the first defect left the second nothing to spoil\n", count["inert"]
        printf "in %d more the second failure took the place of the first, under an id that was waived\n", count["replaced"]
        printf "in %d more the second defect went unseen, but it also does so alone under another seed\n", count["lucky"]
        printf "of %d mixes of hazards and open questions, %d fail\n", count["healthy"] + count["alarm"], count["alarm"]
        exit count["masked"] || count["alarm"] || !count["shown"]
    }' "$results"
