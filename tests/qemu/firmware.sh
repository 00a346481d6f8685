#!/bin/bash
# What real firmware does to an application, and OVMF does only when pushed.
source tests/harness/qemu.sh

disk=$scratch/disk.img

# use_loader NAME CONFIGURATION
use_loader() {
    new_disk "$disk"
    put_file "$disk" EFI/BOOT/BOOTX64.EFI "$BUILD/loader/$1.efi"
    echo "$2" | put_file "$disk" ibsprobe.cfg
}

# Guest time leaps to the next timer whenever the CPU is idle, so minutes pass in seconds.
wait_in_guest_time() {
    boot_start "$1" --disk "$disk" --stay --cpu none --qemu -icount --qemu shift=6,sleep=off
    await '^loader: minute 6'
    boot_stop
}

use_loader stopwatch info
wait_in_guest_time "$scratch/probe.log"
check "a direct boot outlives the firmware's five-minute watchdog" has "$scratch/probe.log" '^loader: minute 6'
check "with its result still on the screen" well_formed "$scratch/probe.log" UNSUPPORTED

on_disk "$disk" mdel ::ibsprobe.efi
wait_in_guest_time "$scratch/control.log"
check "without the probe, that boot reaches minute 4" has "$scratch/control.log" '^loader: minute 4'
check "and the watchdog resets it" has "$scratch/control.log.err" 'QEMU ended'

use_loader load_high 'record -C all -n 50 --then poweroff'
boot "$scratch/high.log" --disk "$disk" --smp 2
check "the image can be loaded above 4 GiB" has "$scratch/high.log" '^loader: the probe is at 0x[0-9A-Fa-f]{9}'
check "and records on both CPUs from there" well_formed "$scratch/high.log" PASS
check "with its routines named" has "$scratch/high.log" '^insn: .* stream_[a-z0-9_]+\+0x'

finish
