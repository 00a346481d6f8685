#!/bin/bash
# A boot with no shell: a boot entry's LoadOptions, text or junk, and --then after an error.
source tests/harness/qemu.sh

disk=$scratch/disk.img
GUID='\x4e\xac\x08\x81\x11\x9f\x59\x4d\x85\x0e\xe2\x1a\x52\x2c\x59\xb2'
ENTRY_HEADER='\x01\0\0\0\x04\0O\0S\0\0\0\x7f\xff\x04\0'
CONFIG_BYTES_MAX=65536

utf16() {
    printf %b "$1" | iconv -t UTF-16LE
}

# started N VERDICT ERE: the Nth start ended in VERDICT, and printed a line that matches.
started() {
    awk -v wanted="$1" '/^ibsprobe: begin /{ start++ } start == wanted' "$scratch/entries.log" >"$scratch/$1.log"
    well_formed "$scratch/$1.log" "$2" && has "$scratch/$1.log" "$3"
}

new_disk "$disk"
put_file "$disk" EFI/BOOT/BOOTX64.EFI "$BUILD/loader/with_options.efi"
echo 'list --then return' | put_file "$disk" ibsprobe.cfg
utf16 'help --then return' | put_file "$disk" options/1
{ utf16 '\0help --then return\0' && printf %b "$GUID!"; } | put_file "$disk" options/2
{ printf %b "$ENTRY_HEADER" && utf16 'help --then return'; } | put_file "$disk" options/3
printf 'help --then return' | put_file "$disk" options/4
utf16 'hlep --then return' | put_file "$disk" options/5
printf %b "$GUID" | put_file "$disk" options/6
utf16 '\\EFI\\BOOT\\BOOTX64.EFI\0' | put_file "$disk" options/7
utf16 'latest help --then return' | put_file "$disk" network/1
utf16 'hlep --then return' | put_file "$disk" network/2
: | put_file "$disk" broken/1
boot_start "$scratch/entries.log" --disk "$disk" --stay --cpu none
await 'Enter leaves' && await '^ibsprobe: verdict UNSUPPORTED' && send '\n'
await '^a line that never comes' 10
check "a line feed counts as Enter" exits 1 is_running
boot_stop

check "a boot entry's text needs no terminator, and wins over ibsprobe.cfg" started 1 PASS '^command: help'
check "a NUL before it, and a GUID and an odd byte after it, change nothing" started 2 PASS '^command: help'
check "nor does a whole boot entry around it" started 3 PASS '^command: help'
check "it may be in single bytes" started 4 PASS '^command: help'
check "a mistake in it is refused" started 5 ERROR "^cause: unknown command 'hlep'"
check "binary junk gets a note" started 6 PASS '^note: .*LoadOptions \(16 bytes\) are not text'
check "and ibsprobe.cfg runs instead" started 6 PASS '^command: list'
check "as it does when only the program's name is given" started 7 PASS '^command: list'
check "iPXE's first word is the image's name, whatever that is" started 8 PASS '^command: help'
check "and its volume takes no log" started 8 PASS '^note: no log: .*the volume is read-only'
check "another first word is still a mistake" started 9 ERROR "^cause: unknown command 'hlep'"
check "which gets the last screen's banner" has "$scratch/9.log" '^\| +#+ '
check "that help and list do not" lacks <(cat "$scratch"/[17].log) '^\|'
check "a volume that will not open gives the default run" started 10 UNSUPPORTED '^command: info'
check "with a warning" has "$scratch/10.log" '^warning: cannot open the boot volume \(device error\)'
check "and the true reason for having no log" has "$scratch/10.log" '^note: no log: cannot create .*: device error'

new_disk "$disk"
{ head -c $CONFIG_BYTES_MAX <(yes '# padding') && printf '\n--then poweroff\n'; } | put_file "$disk" ibsprobe.cfg
boot_start "$scratch/large.log" --disk "$disk" --stay --cpu none
await '^ibsprobe: verdict' && await '^a line that never comes' 10
check "--then poweroff is obeyed though the file is refused" exits 1 is_running
boot_stop
check "for its size" has "$scratch/large.log" "^cause: ibsprobe.cfg has 65553 bytes; the limit is $CONFIG_BYTES_MAX"

finish
