#!/bin/bash
# The PE file and the USB image, as a strict firmware or shim would look at them; and the build's own guards.
source tests/harness/tap.sh
PATH=$PATH:/usr/sbin:/sbin

pe=$BUILD/ibsprobe.efi
image=$BUILD/ibsprobe.img
version=$(sed -n 's/.*IBSPROBE_VERSION "\(.*\)"/\1/p' lib/version.h)

objdump --private-headers "$pe" >"$scratch/headers"
objdump --wide --section-headers "$pe" | grep -E '^ +[0-9]+ ' >"$scratch/sections"

sections_start_on_pages() {
    has "$scratch/sections" ' \.text ' && ! awk '$4 !~ /000$/' "$scratch/sections" | grep .
}

no_code_is_writable() {
    has_count "$scratch/sections" 1 'CODE' && has "$scratch/sections" 'READONLY, CODE'
}

sbat_names_this_version() {
    objcopy --dump-section .sbat="$scratch/sbat" "$pe" "$scratch/unused.efi" &&
        has "$scratch/sbat" '^sbat,1,SBAT Version,sbat,1,' &&
        has "$scratch/sbat" "^ibsprobe,[0-9]+,[^,]+,[^,]+,$version,."
}

volume_is_sound() {
    dd if="$image" of="$scratch/volume" bs=1M skip=1 conv=sparse status=none && fsck.fat -n "$scratch/volume"
}

holds_the_probe() {
    mtype -i "$image@@1M" "::$1" | cmp - "$pe"
}

# The first-boot file of the manual on 1,024 threads: the samples of its `record -C all` lines, and the rest.
has_room() {
    local threads=1024 rest=$((32 << 20)) samples bytes free
    samples=$(sed -En 's/^record .*-C all.* -n ([0-9]+).*/\1/p' docs/first-boot.md | awk '{ n += $1 } END { print n }')
    [[ $samples ]] || fail "docs/first-boot.md has no line 'record -C all -n N'" || return
    "$BUILD/random_capture" "$scratch/thread.data" 0xb50f00 0xffbff "$samples" op || return
    bytes=$(($(stat --format %s "$scratch/thread.data") * threads + rest))
    free=$(mdir -i "$image@@1M" :: | sed -n 's/ bytes free//p' | tr -d ' ')
    ((bytes <= free)) || fail "it needs $bytes bytes, and $free are free"
}

check "it is a UEFI application" has "$scratch/headers" '^Subsystem.*EFI application'
check "its section alignment is 4 KiB" has "$scratch/headers" '^SectionAlignment\s+0*1000$'
check "every section starts on a page" sections_start_on_pages
check "no section is both writable and executable" no_code_is_writable
check "it declares NX_COMPAT" has "$scratch/headers" '^\s+NX_COMPAT'
check "its SBAT section names this version" sbat_names_this_version
check "ibsprobe.elf has a build id" has <(readelf --notes "$BUILD/ibsprobe.elf") 'Build ID: [0-9a-f]{40}'
check "and no local label to hide a routine's name" lacks <(nm "$BUILD/ibsprobe.elf") ' (\.\.@|[a-z_]+\.loop$)'

check "the USB image has a sound GPT" has <(sgdisk --verify "$image") '^No problems found'
check "and a sound FAT volume" volume_is_sound
check "with the probe where firmware looks" holds_the_probe EFI/BOOT/BOOTX64.EFI
check "and in the root, for the shell" holds_the_probe ibsprobe.efi
check "and an empty results folder" has <(mdir -/ -b -i "$image@@1M" :: | grep results | xargs) '^::/results/$'
check "and room for a first boot on 1,024 threads" has_room
check "which takes no room here" test "$(du --block-size=1M "$image" | cut -f 1)" -le 16

# refuses_to_convert ERE SOURCE: links the nasm SOURCE as the probe is linked.
refuses_to_convert() {
    printf 'global _start, efi_main\n_start:\nefi_main: ret\n%b\n' "$2" >"$scratch/bad.asm"
    nasm -f elf64 "$scratch/bad.asm" -o "$scratch/bad.o" &&
        ld -shared -z noexecstack --hash-style=gnu -T linker.ld "$scratch/bad.o" -o "$scratch/bad.elf" &&
        exits 1 efi/image/elf-to-pe.sh "$scratch/bad.elf" "$scratch/bad.efi" 2>"$scratch/bad.err" &&
        has "$scratch/bad.err" "$1"
}

check "a relocation that would never be applied stops the build" \
    refuses_to_convert 'R_X86_64_64' 'extern elsewhere\nsection .data\ndq elsewhere'
check "so does a section that would be left out" \
    refuses_to_convert 'no place for the section stray' 'section stray alloc write\ndq 1'

finish
