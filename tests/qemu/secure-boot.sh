#!/bin/bash
# Under Secure Boot a signed probe writes no register that the user names, and runs nothing from a file.
source tests/harness/qemu.sh

# The test key that comes with OVMF, and a firmware in which it is enrolled.
TEST_KEY=/usr/share/ovmf/PkKek-1-snakeoil
export OVMF_CODE=/usr/share/OVMF/OVMF_CODE_4M.secboot.fd OVMF_VARS=/usr/share/OVMF/OVMF_VARS_4M.snakeoil.fd

disk=$scratch/disk.img
log=$scratch/secure.log

# refused COMMAND ERE
refused() {
    has <(grep -A 2 -Fx "command: $1" "$log") "^cause: Secure Boot is on, so $2"
}

openssl pkey -in $TEST_KEY.key -passin pass:snakeoil -out "$scratch/db.key"
sbsign --key "$scratch/db.key" --cert $TEST_KEY.pem --output "$scratch/signed.efi" "$BUILD/ibsprobe.efi" 2>/dev/null
new_disk "$disk"
put_file "$disk" EFI/BOOT/BOOTX64.EFI "$scratch/signed.efi"
printf '\xc3' | put_file "$disk" return.bin
put_file "$disk" ibsprobe.cfg <<'END'
msr 0xc0000103=1
check --msr 0xc0000103=1
record -- code file=return.bin
exercise --replay return.bin
msr 0xc0000103 --then poweroff
END
boot "$log" --disk "$disk" --cpu none --qemu -global --qemu driver=cfi.pflash01,property=secure,value=on

check "the signed probe runs, and ends in ERROR" well_formed "$log" ERROR
check "msr does not write" refused 'msr 0xc0000103=1' 'msr writes no'
check "nor does --msr" refused 'check --msr 0xc0000103=1' '--msr writes no'
check "record runs no file" refused 'record -- code file=return.bin' 'record runs no'
check "exercise replays none" refused 'exercise --replay return.bin' 'exercise replays no'
check "msr still reads, and finds the register unchanged" has "$log" '^msr: 0xc0000103 = 0x0{16} on CPU 0$'
finish
