#!/bin/bash
# Damage to a log is found, placed, and never a PASS. tests/unit/test_log_sum.c tries every line of a summed log.
source tests/host/tools/reports.sh

log=$scratch/log

# is_damaged LOG ERE SED_SCRIPT MESSAGE [OFFSET]: the script edits the first line that matches, and the damage must be
# reported OFFSET lines after it.
is_damaged() {
    local line reported='[0-9]+'
    line=$(line_of "$1" "$2")
    sed "$line$3" "$1" >"$log"
    (($# < 5)) || reported=$((line + $5))
    refuses "line $reported: .*$4" convert --format json "$log" &&
        holds '.boots[-1].verdict | . == "DAMAGED" or . == "CUT OFF"'
}

# Format 1 has no sums.
check "a changed raw digit" is_damaged "$PASS_LOG" '^raw: [0-9]+ o' 's/ o ./ o _/' checksum 0
check "a lost raw line" is_damaged "$PASS_LOG" '^raw: [0-9]+ o' d 'are missing' 0
check "a doubled raw line" is_damaged "$PASS_LOG" '^raw: [0-9]+ o' p 'comes again' 1
check "a lost raw end" is_damaged "$PASS_LOG" '^raw: [0-9]+ e' d 'are missing'
check "words that disagree with the hex" is_damaged "$PASS_LOG" 'StrmSt 1' 's/StrmSt 1/StrmSt 0/' disagrees 0
check "a lost hex digit" is_damaged "$PASS_LOG" '^IbsOpRip' 's/.$//' 'cut short' 0
check "a lost line of a record" is_damaged "$PASS_LOG" '^ibs_op_data:' d 'lost a line' -2
check "a record that lost its CPU" is_damaged "$PASS_LOG" '^sample:' d 'lost a line' 0
check "a lost check" is_damaged "$PASS_LOG" '^ok 2 ' d 'result 3 follows result 1'
check "a lost plan" is_damaged "$PASS_LOG" '^1\.\.' d 'plan is missing'
check "a plan for more" is_damaged "$PASS_LOG" '^1\.\.' 's/$/0/' 'were planned'
check "a lost SKIP" is_damaged "$PASS_LOG" '# SKIP' 's/ # SKIP.*//' skips
check "a failure under a PASS" is_damaged "$PASS_LOG" '^ok 2 ' 's/^/not /' 'better than'
check "a failure that lost its not" is_damaged "$FAIL_LOG" '^not ok' 's/not //' KTAP 0
check "a PASS over a failed command" is_damaged "$FAIL_LOG" 'verdict' 's/FAIL/PASS/' 'better than' 0
check "a lost result" is_damaged "$PASS_LOG" '^result: info' d 'result of .info. is missing' 0
check "the result of another command" is_damaged "$PASS_LOG" '^result: info' 's/info/bench/' 'ends the command' 0
check "a lost beginning" is_damaged "$PASS_LOG" 'begin' d 'beginning'
check "a lost label" is_damaged "$PASS_LOG" 'verdict' 's/ virtual.*//' 'disagree' 0
check "a changed stepping" is_damaged "$PASS_LOG" '^cpu:' 's/stepping ./stepping 9/' cpu: 0
check "line noise" is_damaged "$PASS_LOG" '^bandwidth' 's/[0-9]/\xf3/' bytes 0

never_passes_when_cut() {
    local size bytes
    size=$(stat -c %s "$PASS_LOG")
    for bytes in $(seq 1 397 $((size - 80))) $(seq $((size - 80)) 3 $((size - 2))); do
        head -c "$bytes" "$PASS_LOG" | report 2 junit || fail "at $bytes bytes" || return
    done
}
check "cut off anywhere" never_passes_when_cut

names_the_check_that_hung() {
    sed '/^# strmst\.[a-z_]* cpu/q' "$PASS_LOG" >"$log"
    refuses "line $(wc -l <"$log"): .*cut off.*during strmst\.movnti on cpu 0" junit "$log" && xpath_is 'count(//error)' 3
}
check "a hang names its check" names_the_check_that_hung

early_failure_is_kept() {
    {
        sed '/^1\.\./q' "$FAIL_LOG"
        printf '# %s\n' 'op.load cpu 0' 'alone: op.load failed on cpu 0: expected LdOp, and' 'alone: observed none' \
            'op.store cpu 0' 'alone: the boot CPU has 1 passed, 1 failed, 0 skipped' 'setup.nmi cpu 1-7'
    } | "$BUILD/add_sums" >"$log"
    refuses 'during setup.nmi on cpu 1-7' junit "$log" && xpath_is 'string(//failure/../@name)' op.load &&
        has "$out" 'observed none' && lacks "$out" op.store && report 2 html "$log" && has "$out" '<title>ibsprobe: FAIL'
}
check "a failure that was told before a hang" early_failure_is_kept

keeps_intact_records() {
    "$ibsreport" decode "$PASS_LOG" >"$scratch/whole"
    sed "$(line_of "$PASS_LOG" '^raw: [0-9]+ f')s/ f ./ f _/" "$PASS_LOG" | report 2 decode &&
        has_count <(diff "$scratch/whole" "$out") 1 '^< ibs_fetch_ctl' && lacks <(diff "$scratch/whole" "$out") '^>'
}
check "a damaged raw line costs one record" keeps_intact_records

summed_pass=$scratch/pass.log summed_fail=$scratch/fail.log
"$BUILD/add_sums" <"$PASS_LOG" >"$summed_pass"
"$BUILD/add_sums" <"$FAIL_LOG" >"$summed_fail"

check "a changed figure" is_damaged "$summed_pass" '^bandwidth' 's/336/936/' checksum
check "a lost line that nothing counts" is_damaged "$summed_pass" '^erratum' d checksum
check "a changed verdict" is_damaged "$summed_pass" '^ibsprobe: verdict' 's/warnings=0/warnings=1/' checksum
check "a lost last sum" is_damaged "$summed_pass" '^sum: .* end' d 'sum:. line before the verdict'
check "a log stripped of its sums" refuses 'sum:. line' junit <(grep -v '^sum:' "$summed_pass")
check "one that claims format 1" is_damaged "$summed_pass" '^format' 's/2/1/' checksum -1

damage_stays_in_its_block() {
    sed 's/^ok 20 /ok 2O /' "$summed_pass" | report 2 decode && has_count "$err" 1 checksum &&
        "$ibsreport" decode "$summed_pass" | cmp - "$out"
}
check "damage stays in its block" damage_stays_in_its_block

two_runs_are_not_one() {
    { sed '/^sum:/q' "$summed_fail" && sed '1,/^sum:/d' "$summed_pass"; } | refuses checksum junit
}
check "the start of one run and the end of another" two_runs_are_not_one

# remnant_shows LOG: whatever is left of it after a PASS, down to a result and a garbled verdict, is reported.
remnant_shows() {
    local first last
    last=$(line_of "$1" '^result:')
    for first in 2 7 16 41 55 $((last - 1)) "$last" $((last + 1)); do
        { cat "$PASS_LOG" && tail -n +"$first" "$1" | sed 's/^ibsprobe: verdict/ibsprob: verdct/'; } >"$log"
        refuses 'beginning of its run is missing' junit "$log" || fail "from line $first" || return
    done
}
check "a later boot that lost both ends" remnant_shows "$FAIL_LOG"
check "likewise with sums" remnant_shows "$summed_fail"
check "a lone failed check" refuses 'line 243: .*beginning' html <(cat "$PASS_LOG" && echo '[1.0] not ok 3 op.load')

check "a later format is refused" refuses 'format 3 needs a newer' junit <(sed 's/^format: 1/format: 3/' "$PASS_LOG")
finish
