#!/bin/bash
# A log reads the same however it was saved, and damage to it is found, placed, and never a PASS.
source tests/host/tools/reports.sh

log=$scratch/log

# All that ibsreport makes of a log, but for the line on which each boot began.
understood() {
    "$ibsreport" convert --format json "$1" | sed 's/"line":[0-9]*//'
    echo "status ${PIPESTATUS[0]}"
}

# reads_alike COMMAND...: for both logs, once COMMAND has rewritten them.
reads_alike() {
    local clean
    for clean in "$PASS_LOG" "$FAIL_LOG"; do
        "$@" <"$clean" >"$log" && ! cmp -s "$clean" "$log" && diff <(understood "$clean") <(understood "$log") || return
    done
}

utf16() {
    { printf %b "$2" && sed 's/$/\r/'; } | iconv -f UTF-8 -t "$1"
}

# stamp FORMAT: a printf format for a number that grows.
stamp() {
    awk -v format="$1" '{ printf format "%s\n", NR * NR * 1.37, $0 }'
}

stamp_then_wrap() {
    stamp '[2027-01-09 12:00:%09.3f] ' | expand | fold -w 80
}

wrap_then_stamp() {
    expand | fold -w 80 | stamp '[%12.6f] '
}

move_cursor() {
    awk '{ printf "\033[%02d;01H%s", NR % 25 + 1, $0 }'
}

lava_job() {
    echo '- {"dt": "2027-01-09T12:00:00.000000", "lvl": "debug", "msg": "Waiting for \"ibsprobe: begin 0\""}'
    sed -E 's/\t/\\t/g; s/^sample/\\x1b[1m&\\e[0m/; s/.*/- {"dt": "2027-01-09T12:00:01.000000", "lvl": "target", "msg": "&"}/
        /ok [0-9]/a - {"dt": "2027-01-09T12:00:01.000000", "lvl": "results", "msg": {"case": "x", "result": "pass"}}'
}

chatter() {
    printf '\0\0\377junk\e[2J\e[01;01HBdsDxe: loading Boot0001\nstart: "ibsprobe: begin"\nok 1 memory.test\n'
    printf 'Shell> %03000d' 0
    awk '{ print } NR % 7 == 0 && length($0) < 100 { print "SmmCore: entry " NR; print "" }'
    printf 'KTAP version 1\n1..1\nnot ok 1 kunit.example\nresult: none\n'
}

check "CRLF" reads_alike sed 's/$/\r/'
check "CR CR LF" reads_alike sed 's/$/\r\r/'
check "CR alone" reads_alike tr '\n' '\r'
check "CR pasted as ^M" reads_alike sed 's/$/^M/'
check "no end to the last line" reads_alike head -c -1
check "UTF-8 with a byte-order mark" reads_alike sed '1s/^/\xef\xbb\xbf/'
check "UTF-16LE" reads_alike utf16 UTF-16LE '\xef\xbb\xbf'
check "UTF-16BE" reads_alike utf16 UTF-16BE '\xef\xbb\xbf'
check "UTF-16 with no byte-order mark" reads_alike utf16 UTF-16LE ''
check "a LAVA job log" reads_alike lava_job
check "colours and a window title" reads_alike sed 's/^/\x1b]0;sol\x07\x1b(B\x1b[1;37m/; s/: /&\x1b[0m/; s/$/\x1b[K/'
check "cursor moves for line ends" reads_alike move_cursor
check "tabs as spaces" reads_alike expand
check "indented and padded" reads_alike sed 's/.*/    &   /'
check "pasted with no-break spaces" reads_alike sed 's/ /\xc2\xa0/g'
check "uptime stamps" reads_alike stamp '[%9.3f] '
check "ISO stamps" reads_alike stamp '2027-01-09T12:00:%09.3fZ '
check "syslog stamps" reads_alike stamp 'Jan  9 12:00:01 lab conserver[%d]: '
check "stamps that change shape" reads_alike sed '1,29s/^/59.9s /; 1,29!s/^/1m0.1s /'
check "wrapped at 80" reads_alike fold -w 80
check "wrapped at 80, at spaces" reads_alike fold -s -w 80
check "wrapped at 72" reads_alike fold -w 72
check "wrapped at 40" reads_alike fold -w 40
check "stamped, then wrapped" reads_alike stamp_then_wrap
check "wrapped, then stamped" reads_alike wrap_then_stamp
check "chatter around and between" reads_alike chatter
check "a key from a later release" reads_alike sed '/^caps: /a novelty: 7'

options_come_first() {
    sed -E 's/^command: check (.*) (--then .*)/command: \2 \1 check/' "$PASS_LOG" >"$log" && has "$log" '^command: --then' &&
        report 0 junit "$log"
}
check "options before the command's name" options_come_first

several_boots() {
    { cat "$PASS_LOG" && echo reboot && cat "$FAIL_LOG" && head -n 30 "$PASS_LOG" | head -c -9 && cat "$PASS_LOG"; } >"$log"
    report 2 convert --format json "$log" && holds '[.boots[].verdict] == ["PASS", "FAIL", "CUT OFF", "PASS"]' &&
        report 1 junit --boot 2 "$log" && report 0 junit --boot 4 "$log" && refuses 'no boot 5' junit --boot 5 "$log"
}
check "several boots, one of them cut off in mid-line" several_boots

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

keeps_intact_records() {
    "$ibsreport" decode "$PASS_LOG" >"$scratch/whole"
    sed "$(line_of "$PASS_LOG" '^raw: [0-9]+ f')s/ f ./ f _/" "$PASS_LOG" | report 2 decode &&
        has_count <(diff "$scratch/whole" "$out") 1 '^< ibs_fetch_ctl' && lacks <(diff "$scratch/whole" "$out") '^>'
}
check "a damaged raw line costs one record" keeps_intact_records

check "a later format is refused" refuses 'format 2 needs a newer' junit <(sed 's/^format: 1/format: 2/' "$PASS_LOG")
finish
