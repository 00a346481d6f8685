#!/bin/bash
# The boot manager arms a five-minute watchdog before a direct boot, and the probe must turn it off.
source tests/harness/qemu.sh

disk=$scratch/disk.img

# Guest time leaps to the next timer whenever the CPU is idle, so minutes pass in seconds.
wait_in_guest_time() {
    boot_start "$1" --disk "$disk" --stay --cpu none --qemu -icount --qemu shift=6,sleep=off
    await '^loader: minute 6'
    boot_stop
}

new_disk "$disk"
put_file "$disk" EFI/BOOT/BOOTX64.EFI "$BUILD/loader/stopwatch.efi"
wait_in_guest_time "$scratch/probe.log"
check "a direct boot outlives the firmware's five-minute watchdog" has "$scratch/probe.log" '^loader: minute 6'
check "with its result still on the screen" well_formed "$scratch/probe.log" UNSUPPORTED

on_disk "$disk" mdel ::ibsprobe.efi
wait_in_guest_time "$scratch/control.log"
check "without the probe, that boot reaches minute 4" has "$scratch/control.log" '^loader: minute 4'
check "and the watchdog resets it" has "$scratch/control.log.err" 'QEMU ended'

finish
