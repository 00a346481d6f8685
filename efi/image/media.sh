#!/bin/sh
# Usage: media.sh PROBE.efi OUTPUT.img|OUTPUT.iso [CONFIGURATION]
# Writes the disk image for a USB stick, or the ISO for virtual media. The same inputs always give the same bytes.
set -eu
PATH=$PATH:/usr/sbin:/sbin
export SOURCE_DATE_EPOCH=946684800 TZ=UTC # everything is dated 2000-01-01

probe=$1 output=$2 configuration=${3:-}

SECTORS_PER_MIB=2048
USB_VOLUME_MIB=256 # 1,000 samples from each of 1,024 threads take 157
CLUSTER_SECTORS=4  # keeps the FAT, which firmware may read whole, at half a MiB
ISO_VOLUME_MIB=4
DISK_GUID=1b5b0be0-7a31-4c0e-9d52-6f1c8e4a0001
PARTITION_GUID=1b5b0be0-7a31-4c0e-9d52-6f1c8e4a0002
# Desktops hide an EFI system partition, and the results with it. docs/install.md helps with firmware that wants one.
BASIC_DATA=0700

if [ -n "$configuration" ] && [ ! -f "$configuration" ]; then
    echo "CFG: there is no file '$configuration'" >&2
    exit 1
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
volume=$work/volume.img

# make_volume MIB [MKFS_OPTION...]
make_volume() {
    kib=$(($1 * 1024))
    shift
    mkfs.fat --invariant -C -n IBSPROBE "$@" "$volume" $kib >/dev/null
    mmd -i "$volume" ::EFI ::EFI/BOOT ::results
    mcopy -i "$volume" "$probe" ::EFI/BOOT/BOOTX64.EFI
    mcopy -i "$volume" "$probe" ::ibsprobe.efi
    [ -z "$configuration" ] || mcopy -i "$volume" - ::ibsprobe.cfg <"$configuration"
}

usb_image() {
    make_volume $USB_VOLUME_MIB -F 32 -s $CLUSTER_SECTORS -h $SECTORS_PER_MIB
    truncate --size $((USB_VOLUME_MIB + 2))M "$output" # a MiB at each end for the partition tables
    sgdisk --disk-guid=$DISK_GUID --new=1:$SECTORS_PER_MIB:+${USB_VOLUME_MIB}M --typecode=1:$BASIC_DATA \
        --partition-guid=1:$PARTITION_GUID --change-name=1:ibsprobe "$output" >/dev/null
    dd if="$volume" of="$output" bs=1M seek=1 conv=notrunc,sparse status=none
}

# Firmware reads no ISO 9660: it boots the FAT volume that the El Torito catalogue names.
iso_image() {
    make_volume $ISO_VOLUME_MIB
    touch --date=@$SOURCE_DATE_EPOCH "$volume" "$work"
    xorriso -report_about SORRY -as mkisofs -quiet -r -V IBSPROBE -e volume.img -no-emul-boot -o "$output" "$work" \
        2>"$output.log" || { cat "$output.log" >&2 && exit 1; }
    rm "$output.log"
}

rm -f "$output"
case $output in
*.iso) iso_image ;;
*) usb_image ;;
esac
