#!/bin/bash
# An SRAT with a wrong checksum and a node of CXL memory; the TPL of calls to APs, and firmware's timer after a halt.
source tests/harness/qemu.sh

disk=$scratch/disk.img
log=$scratch/boot.log

new_disk "$disk"
put_file "$disk" EFI/BOOT/BOOTX64.EFI "$BUILD/loader/odd_firmware.efi"
printf '%s\n' 'info -C all' 'record -n 16 load node=1' 'record -n 16 load node=remote' \
    'check --only cpus.halt --then return' | put_file "$disk" ibsprobe.cfg

# Each node has 2 GiB, so the second is all that lies above 4 GiB.
boot "$log" --disk "$disk" --smp 2 --far-nodes 1
check "the run ends, and the model has no complaint" well_formed "$log" UNSUPPORTED
check "the checksum is a warning" has "$log" '^warning: the ACPI SRAT has a wrong checksum'
check "which the verdict counts" has "$log" '^ibsprobe: verdict .* warnings=[1-9]'
check "the table is used, and the node is marked" has "$log" '^map: node 1: 2048 MiB, no CPUs, marked as special'
check "its memory is used when it is named" has_count "$log" 1 '^result: record PASS'
check "and not otherwise" has "$log" '^cause: .*cannot place memory on another'
check "APs are measured at TPL_NOTIFY" has "$log" '^loader: APs were called at TPL 16'
check "both CPUs halt and wake" has "$log" '^ok [0-9]+ cpus.halt$'
check "and firmware has its timer back" has "$log" '^loader: the timer runs'

finish
