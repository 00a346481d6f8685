#!/bin/sh
# Usage: usb-image.sh PROBE.efi IMAGE
# Writes the disk image for a USB stick: GPT, with one FAT32 partition. The same probe always gives the same bytes.
set -eu
PATH=$PATH:/usr/sbin:/sbin
export SOURCE_DATE_EPOCH=946684800 TZ=UTC # every file is dated 2000-01-01

probe=$1 image=$2

SECTORS_PER_MIB=2048
VOLUME_MIB=64
DISK_GUID=1b5b0be0-7a31-4c0e-9d52-6f1c8e4a0001
PARTITION_GUID=1b5b0be0-7a31-4c0e-9d52-6f1c8e4a0002
# Firmware boots any FAT partition of a removable disk. Desktops hide an EFI system partition, and the results with it.
BASIC_DATA=0700

rm -f "$image"
truncate --size $((VOLUME_MIB + 2))M "$image" # a MiB at each end for the partition tables
sgdisk --disk-guid=$DISK_GUID --new=1:$SECTORS_PER_MIB:+${VOLUME_MIB}M --typecode=1:$BASIC_DATA \
    --partition-guid=1:$PARTITION_GUID --change-name=1:ibsprobe "$image" >/dev/null

volume=$image.fat
trap 'rm -f "$volume"' EXIT
rm -f "$volume"
mkfs.fat --invariant -C -F 32 -n IBSPROBE -h $SECTORS_PER_MIB "$volume" $((VOLUME_MIB * 1024)) >/dev/null
mmd -i "$volume" ::EFI ::EFI/BOOT ::results
mcopy -i "$volume" "$probe" ::EFI/BOOT/BOOTX64.EFI
mcopy -i "$volume" "$probe" ::ibsprobe.efi
dd if="$volume" of="$image" bs=1M seek=1 conv=notrunc,sparse status=none
