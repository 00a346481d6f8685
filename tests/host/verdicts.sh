#!/bin/bash
# A PASS must be earned: boards with two faults, waivers and lost CPUs, and the manual's own sign-off file.
# shellcheck source=tests/harness/tap.sh
source tests/harness/tap.sh

log=$scratch/log

# ends VERDICT ERE WORD...: the ERE matches the cause, joined to one line.
ends() {
    "$BUILD/ibssim" odd=0 "seed=$SEED" "${@:3}" >"$log" 2>&1
    has "$log" "^ibsprobe: verdict $1 " && has <(sed -n 's/^cause://p' "$log" | paste -sd '') "$2" && return
    grep -E '^(not ok|cause|ibssim)' "$log" | tail -n 20
    return 1
}

while IFS='|' read -r name verdict cause words; do
    # shellcheck disable=SC2086 # a list of words
    check "$name" ends "$verdict" "$cause" $words
done <<'END'
a wrong source does not hide a dead RmtSocket|FAIL|strmst.remote|sockets=2 fault=dram_shown_as_cache,rmtsocket_stuck_0 -- check --only strmst,records
a waiver does not lift a hang in the same check|FAIL|on cpu 1 .*hung|smp=2 fault=strmst_stuck_0,ap_hangs_armed -- check --only strmst.sse --waive records.strmst
nor one in the check that it names|FAIL|hung|smp=3 fault=ap_hangs_at_barrier -- check --only cpus --waive cpus.private
nor what a stage has blocked|FAIL|not tested: .*--skip|fault=nmi_never -- check --waive setup.nmi,records.nmi
after a waived stage, the rest runs|FAIL|strmst.movnti|fault=curcnt_frozen,strmst_stuck_0 -- check --waive setup.counter
no record is no pass|ERROR|not tested|fault=val_never_sets -- check --only records
a field that one CPU lacks fails that CPU|FAIL|on cpu 3 .*as on cpu 0|smp=4 fault=physical_hidden cpu_with_fault=3 -- check --only mem
CPUs that firmware does not offer are an error|ERROR|ACPI lists 4 .*-C 0|smp=4 fault=no_mp_services -- check --only op
unless -C accepts that|PASS|^$|smp=4 fault=no_mp_services -- check --only op -C 0
a blocking call runs the CPUs together too|FAIL|cpus.together|smp=4 fault=no_nonblocking_calls,records_cross_threads -- check --only cpus.together
a filter that loses most samples fails|FAIL|strmst.yield|fault=strmst_filter_drops_most -- check --only strmst
a flag that is never clear fails|FAIL|mem.rmtnode|sockets=2 fault=rmtnode_stuck_1 -- check --only mem
a period that does nothing fails|FAIL|count.long|fault=period_extension_ignored -- check --only count
two NMIs for each record fail|FAIL|setup.doubled|fault=nmi_doubled -- check --only setup
the default run takes a waiver in all its parts|PASS|^$|fault=width_doubled -- --waive records.width
one wrong field is one waiver|PASS|^$|fault=strmst_stuck_0 -- --waive records.strmst
and a filter that leaks still fails|FAIL|records.filter|fault=strmst_stuck_0,strmst_filter_leaks -- check --waive records.strmst
a period that is too long hides no leak|FAIL|filter.bit63|fault=op_period_fixed,op_bit63_filter_leaks -- check --only filter.bit63
exercise takes a waiver|PASS|^$|fault=strmst_stuck_0 -- exercise -n 40 --waive records.strmst
filters may combine either way|PASS|^$|fault=any_filter_may_pass -- exercise -n 200
a filter may pass a record with no RIP|PASS|^$|fault=rip_invalid,bit63_passes_invalid_rip -- check --only filter,records
END

# Each CPU draws its own address for the code, and this core fuses a pair at only half of the addresses.
fusion_is_not_compared() {
    local seed
    for seed in $(seq "$SEED" $((SEED + 99))); do
        ends PASS '^$' smp=5 fusion=2 fused=50 "seed=$seed" -- check --only op.extras --seed "$seed" || return
        lacks "$log" 'sim: again:' || return
    done
}
check "no CPU stands out for how often it fuses" fusion_is_not_compared

# On this core, a lap of the loop of misses takes about as many cycles as the periods that the check draws.
lockstep_is_no_stall() {
    local seed
    for seed in $(seq "$SEED" $((SEED + 149))); do
        ends PASS '^$' smp=16 sockets=2 core=1003068 "seed=$seed" -- check --only profiler.l3miss --seed "$seed" || return
    done
}
check "a filter is not blamed when its period keeps step with the loop" lockstep_is_no_stall

# The file as the manual has it, but for a time that suits a test.
signs_off() {
    local words
    # shellcheck disable=SC2016 # the backquotes are Markdown's
    mapfile -t words < <(sed -n '/^## Sign a board off/,/^`--strict/p' docs/first-boot.md |
        sed -n '/^```/,/^```/{/^```/d; s/--for 15m/--for 1s/; s/$/\n;/p}')
    ends PASS '^$' ns=40 "$@" -- "${words[@]}" && has_count "$log" 6 '^result: [a-z]+ PASS'
}
check "the manual's sign-off file passes on one socket" signs_off smp=2
check "and on two" signs_off smp=4 sockets=2

replays() {
    mkdir -p "$scratch/stick" && cp "tests/host/$1/fail.repro" "$scratch/stick" &&
        ends "$2" "$3" "folder=$scratch/stick" "${@:4}" -- exercise --replay fail.repro
}
for folder in format-2 evidence-format-1; do
    check "the reproducer in $folder fails again" replays $folder FAIL records.kind fault=store_stuck_0
    check "and passes on a healthy part" replays $folder PASS '^$'
done

# This loop fits a loop buffer, so it is fetched mostly after an NMI. The op filter takes most of those NMIs away.
for seed in $(seq "$SEED" $((SEED + 5))); do
    check "the fetch filter is not blamed for a loop buffer, seed $seed" replays loop-buffer PASS '^$' loop_buffer=144 "seed=$seed"
done

# Fetch records come so fast here that an NMI often takes the record of the NMI that follows it.
check "records taken ahead of their NMIs make no NMI spurious" replays three-units PASS '^$' core=1000014
finish
