#!/bin/bash
# What `check` says around its results, in the simulation: stages, CPUs, waivers, rounds and reruns.
# shellcheck source=tests/harness/tap.sh
source tests/harness/tap.sh

log=$scratch/log

# ends_in VERDICT BOARD-AND-MODEL COMMAND ERE...: each ERE matches a line, or with ! before it none.
ends_in() {
    local pattern
    # shellcheck disable=SC2086 # both are lists of words
    "$BUILD/ibssim" odd=0 "seed=$SEED" $2 -- $3 >"$log" 2>&1
    has "$log" "^ibsprobe: verdict $1" || { tail -n 40 "$log" && return 1; }
    for pattern in "${@:4}"; do
        if [[ $pattern == '!'* ]]; then lacks "$log" "${pattern:1}"; else has "$log" "$pattern"; fi || return
    done
}

failures() {
    has_count "$log" "$1" '^not ok [^#]*$'
}

# reruns BOARD-AND-MODEL ID: the rerun line of that failure fails again, though the model now draws other numbers.
reruns() {
    local line
    line=$(sed -n "/^# claim/h; /^# rerun: /H; /^not ok [0-9]* $2\$/{x;p;q}" "$log" | sed -n 's/^# rerun: //p' | xargs)
    ends_in FAIL "$1 seed=77" "$line" "^not ok [0-9]+ $2\$"
}

# Most odd records are odd in a field that their instruction leaves open, so it may take a few boards to see one.
odd_record_warns() {
    local seed
    for ((seed = SEED; seed < SEED + 12; seed++)); do
        ends_in PASS "seed=$seed smp=4 odd_gap=20000" 'check --strict' || return
        ! grep -q '^ok .* records\..* # WARN' "$log" || break
    done
    has "$log" '^ibsprobe: verdict PASS .* warnings=[1-9]' && has "$log" '^ok [0-9]+ records\.[a-z]+ # WARN' &&
        has "$log" '^# observed: .*did not repeat' && has "$log" '^# record: '
}

check "setup stops at the stage that fails, and says whom to suspect" ends_in FAIL 'smp=2 fault=nmi_never' check \
    '^ok [0-9]+ setup\.valid$' '^not ok [0-9]+ setup\.nmi$' '^# suspect: firmware' \
    '^# observed: 0 NMIs, none with a record; [1-9][0-9]* records had no NMI\. Try --lvt' \
    '^not ok [0-9]+ setup\.rearm # BLOCKED setup\.nmi failed$' '^not ok [0-9]+ cpus\.records # BLOCKED setup\.nmi failed$'
check "beside the rule that it breaks, that is the only failure" failures 2
check "a dead op unit does not stop the checks of the fetch unit" ends_in FAIL fault=op_never_counts \
    'check --only setup,op.load,fetch.sample' '^not ok [0-9]+ op\.load # BLOCKED setup\.counter failed$' '^ok [0-9]+ fetch\.sample$'

bad_cpu='smp=8 sockets=2 fault=strmst_stuck_0 cpu_with_fault=5'
check "every CPU is checked, and the odd one is named with its record" ends_in FAIL "$bad_cpu" \
    'check --only strmst.movntq,op.load --seed 7' '^# op\.load cpu 0$' '^# op\.load cpu 1-7$' '^ok 1 op\.load$' \
    '^# cpus: 0-4,6-7 pass$' '^# cpus: 5 fail$' '^# odd: cpu 5 \(socket 1, core 1, APIC id 5\)$' \
    '^# expected: StrmSt 1 for this movntq \(stream_movntq_8, 4K pages\)$' '^# observed: StrmSt 0; ([0-9]+) of \1 records' \
    '^# record: stream_movntq_8\+0x[0-9a-f]+ movntq$' '^# ibs_op_data2:.* StrmSt 0' '^# ctl2: OP_CTL2 0{16}$' \
    '^# suspect: the setup option Streaming Stores' '^# rerun: check --only strmst\.movntq --seed 7 -C 5$'
check "its rerun line fails again" reruns "$bad_cpu" strmst.movntq
check "a rerun line keeps --msr" ends_in FAIL fault=load_stuck_0 'check --only op.load --msr 0xc0011038=0x40' \
    '^# rerun: check --only op\.load .* --msr 0xc0011038=0x40$'
check "-C leaves that CPU out" ends_in PASS "$bad_cpu" 'check --only strmst.movntq -C 0-4,6-7'
check "one at a time, each CPU is named, and what needs them at once skips" ends_in PASS smp=3 \
    'check --only op.load,cpus.private,cpus.together --one-at-a-time' '^# op\.load cpu 2$' '^ok 2 cpus\.private$' \
    '^ok 3 cpus\.together # SKIP needs the CPUs to run at once$'
check "a shared register is found one at a time too" ends_in FAIL 'smp=2 fault=fetch_ctl_shared' \
    'check --only cpus.private --one-at-a-time' 'FETCH_CTL holds the period that cpu 0 wrote'
for cpu in 0 1 2; do
    check "and when only the writes of cpu $cpu stray" ends_in FAIL "smp=3 fault=fetch_ctl_shared cpu_with_fault=$cpu" \
        'check --only cpus.private' "FETCH_CTL holds the period that cpu $cpu wrote"
done

boot_cpu_comes_first() {
    ends_in FAIL 'smp=2 fault=load_stuck_0' 'check --only op.load' &&
        has <(sed '/--one-at-a-time/q' "$log") '^# alone: op\.load failed on cpu 0: expected LdOp 1'
}
check "the boot CPU's failure is printed before the others are woken" boot_cpu_comes_first
check "a CPU that hangs fails one check, and the others go on" ends_in FAIL 'smp=8 fault=ap_hangs' \
    'check --only op.load,op.store -C 4-6' '^not ok 1 op\.load$' '^# cpus: 4,6 pass$' '^# cpus: 5 blocked$' '^not ok 2 op\.store # BLOCKED cpu 5 was lost'

check "a field that no check names is reported by its own" ends_in FAIL fault=physical_wrong_after_miss check \
    '^not ok [0-9]+ records\.physical$' '^# during: [a-z]+\.[a-z]+$'
check "as the only failure" failures 1
check "whose rerun line fails again" reruns fault=physical_wrong_after_miss records.physical
check "if --only leaves that check out, a warning tells" ends_in 'PASS skips=0 warnings=1' \
    fault=physical_wrong_after_miss 'check --only mem.miss' '^warning: records\.physical was not asked for'
check "a record that is wrong once in 100 fails" ends_in FAIL fault=address_rarely_wrong check \
    '^not ok [0-9]+ records\.linear$'
check "and its rerun line has the rounds to fail again" reruns fault=address_rarely_wrong records.linear
check "a field that is wrong once in 5,000 adds up over the run" ends_in FAIL mutant=DC_LINAD:9:flip:5000 '' \
    '^diagnosis: DC_LINAD bit 9 flips'
check "once in a million, it does not" ends_in PASS mutant=DC_LINAD:9:flip:1000000 '--for 200ms'
check "one that does not repeat is shown, and passes even with --strict" odd_record_warns
check "RmtSocket is not blamed for certain when a wrong DataSrc makes L3 hits look like DRAM" \
    ends_in FAIL 'smp=4 sockets=2 ccx=2 mutant=OP_DATA2:1:flip' check '^diagnosis: .*\(DataSrc\)' \
    '!^diagnosis: .*\(RmtSocket\) is '

check "a waived failure passes, and is counted" ends_in PASS fault=width_doubled \
    'check --only mem.width,op.load --waive mem.width,op' '^ok 1 op\.load # TODO waived, but passed$' \
    '^not ok 2 mem\.width # TODO waived # SKIP$' '^result: check PASS .*1 waived'
for id in mem.width records.width; do
    check "waiving $id alone lifts that field in the whole suite" ends_in PASS fault=width_doubled "check --waive $id"
done
check "but not another field" ends_in FAIL fault=width_doubled,taken_stuck_0 'check --waive mem.width'
check "a trend only warns without --strict" ends_in 'PASS skips=0 warnings=1' fault=misaligned_stuck_0 \
    'check --only mem.misalign' '^ok 1 mem\.misalign # WARN DcMisAcc 0;'
check "and fails with it" ends_in FAIL fault=misaligned_stuck_0 'check --only mem.misalign --strict'
check "a flag that never moves fails a trend" ends_in FAIL fault=dc_miss_stuck_0 'check --only mem.miss'
check "all skipped is UNSUPPORTED" ends_in UNSUPPORTED cpu=zen3-milan 'check --only fetch.miss,strmst.only' \
    '^ok 1 strmst\.only # SKIP needs strmst$' '^ok 2 fetch\.miss # SKIP erratum 1238$'
check "--no-skips makes a skip a failure" ends_in FAIL cpu=zen5 'check --only op.load,strmst.only --no-skips' \
    '^not ok 2 strmst\.only$' '^# observed: needs strmst$' '^# rerun: .* --no-skips$'
check "erratum 1285 is counted, and not blamed" ends_in PASS 'cpu=zen3 errata=10' 'check --only setup,records.nmi --strict' \
    '^# figures: lost_nmis=[1-9]'

check "--repeat keeps the plan true and beats" ends_in PASS smp=2 'check --only op.load,cpus.private --repeat 3' \
    '^1\.\.2$' '^# heartbeat: op\.load round 3 of 3, 0 failed$' '^# heartbeat: cpus\.private round 3 of 3, 0 failed$'
check "Esc ends a long run with the results so far" ends_in ERROR esc_ms=1000 'check --only op.load,op.store --for 8h' \
    '^result: check ERROR 2 passed' '^Bail out! aborted by Esc$'
check "a long run prints a failure when it is found" ends_in FAIL fault=load_stuck_0 'check --only op.load --repeat 20' \
    '^# found: op\.load failed on cpu 0' '^# found: check --only op\.load' '^# rounds: 20 of 20 failed$'
check "and only once" has_count "$log" 1 '^# found: op\.load failed'
check "--stop-on-fail ends it there" ends_in FAIL fault=load_stuck_0 'check --only op.load,op.store --for 8h --stop-on-fail' \
    '^not ok 1 op\.load$' '!op\.store$' '^Bail out! stopped at the first failure$'

check "reserved bits are written only when that check is named" ends_in PASS '' 'check --only setup' '!setup\.reserved'
check "it reports those that fault" ends_in PASS 'reserved_writes=1 fault=reserved_bits_raise_gp' \
    'check --only setup.reserved' 'OP_CTL_faults=0xf8000000 '
check "the census follows the CPU, and is never judged" ends_in PASS fault=maskmov_not_streaming,wc_store_is_streaming \
    'check --only strmst.census' '^# census: mov wb=0/[1-9][0-9]* wc=([1-9][0-9]*)/\1 uc=0/[1-9]' \
    '^# census: maskmovdqu wb=0/[1-9]' '^# census: movnti wb=([1-9][0-9]*)/\1'
check "the table has every distance, and the sources that never came" ends_in PASS \
    'smp=32 sockets=2 nodes=2 ccx=2 threads=2 far_nodes=1' 'check --only share --strict --no-skips' \
    '^distance: same-ccx +[1-9]' '^distance: dram-node +0 +0 +[1-9]' '^distance: bare-node' '^unseen: DataSrc 6 7 12$'
check "in eleven rows" has_count "$log" 12 '^distance: '

addresses() {
    "$BUILD/ibssim" fault=linear_bit_flipped -- check --only mem.linear --seed "$1" 2>&1 | grep -E '^# (expected|IbsOpRip)'
}
check "a seed gives the same addresses twice" diff <(addresses 3) <(addresses 3)
check "and another seed gives others" exits 1 cmp -s <(addresses 3) <(addresses 4)
finish
