#!/bin/bash
# A lone Esc on the serial line ends long work cleanly.
source tests/harness/qemu.sh

log=$scratch/abort.log
disk=$scratch/disk.img

new_disk "$disk"
printf '%s\n' 'record -n 1000000 -c 1048576 -e ibs_op/cnt_ctl=1/ -o part.data --msr 0xc0000103=5 branch' \
    check '--then poweroff' | put_file "$disk" ibsprobe.cfg
boot_start "$log" --disk "$disk"
check "a long recording shows its progress" await '^progress: cpu 0, [1-9][0-9]* of 1000000 samples$'
send '\e[200~x\e[I\e]11;rgb:0/0/0\a'
check "escape sequences that the firmware does not know are no Esc" exits 1 await '^ibsprobe: verdict' 4
send '\e'
boot_wait

check "Esc is an ERROR, and the model finds nothing left armed" well_formed "$log" ERROR
check "which says why" has "$log" '^cause: aborted with Esc$'
check "the next command does not run" lacks "$log" '^command: check'
check "--msr is put back" has "$log" '^set: 0xc0000103 back to 0x0{16} on CPU 0$'

kept=$(sed -n 's/^samples: \([0-9]*\) kept.*/\1/p' "$log")
on_disk "$disk" mcopy ::part.data "$scratch"
check "the samples so far are in the capture" has_count <("$BUILD/ibsreport" decode "$scratch/part.data") "$kept" '^ibs_op_ctl:'
finish
