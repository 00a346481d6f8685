#!/bin/bash
# `exercise` on the shipped image: real page tables, NMIs and files. tests/host/exercise.sh has the rest.
source tests/harness/qemu.sh

disk=$scratch/disk.img
log=$scratch/first.log
again=$scratch/again.log

new_disk "$disk"
put_file "$disk" ibsprobe.cfg <<<'exercise --for 10m --stop-on-fail --then poweroff'
boot "$log" --disk "$disk" --smp 2 --model 'fault=address_rarely_wrong cpu_with_fault=1'

check "a rarely wrong address is a FAIL" well_formed "$log" FAIL
check "its program is shrunk" has "$log" '^shrunk: from [0-9]{2,} instructions to [1-8],'
check "the other CPU passes it" has "$log" '^scope: one CPU: the program fails on cpu 1,'
check "it ends with coverage" has "$log" '^coverage: form.streaming '

{
    probe_output "$log" | sed -n 's/^rerun: //p' | head -n 1
    probe_output "$log" | sed -n 's/^saved: \(.*repro\)/exercise --replay \1 -C 1 --then poweroff/p' | head -n 1
} | put_file "$disk" ibsprobe.cfg
boot "$again" --disk "$disk" --smp 2 --model 'fault=address_rarely_wrong seed=5'

check "the rerun line and the saved program fail again" has_count "$again" 2 '^result: exercise FAIL'
check "with no complaint from the model" well_formed "$again" FAIL
finish
