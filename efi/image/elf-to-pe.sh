#!/bin/sh
# Usage: elf-to-pe.sh ELF PE [efi-app|efi-bsdrv|efi-rtdrv]
# Converts a file linked by linker.ld to a UEFI image, and refuses one that would load wrongly.
set -eu
export LC_ALL=C

elf=$1 pe=$2 kind=${3:-efi-app}

COPIED='.text .rodata .data .dynamic .rela.dyn .note.gnu.build-id .sbat .reloc'
UNUSED='.dynsym .dynstr .gnu.hash'

# Offsets in the DOS header, then from the PE signature.
PE_SIGNATURE_POINTER=60
TIME_STAMP=8
CHECKSUM=88
DLL_CHARACTERISTICS=94

refuse() {
    echo "$elf: $1" >&2
    exit 1
}

# patch OFFSET BYTES
patch() {
    signature=$(od -An -tu4 -j "$PE_SIGNATURE_POINTER" -N4 "$pe")
    printf '%b' "$2" | dd of="$pe" bs=1 seek=$((signature + $1)) conv=notrunc status=none
}

# gnu-efi's startup code silently skips every other kind.
other=$(readelf --wide --relocs "$elf" | grep R_X86_64_ | grep -v R_X86_64_RELATIVE || true)
[ -z "$other" ] || refuse "only R_X86_64_RELATIVE relocations are applied at start, but it has: $other"

set --
for section in $(objdump --wide --section-headers "$elf" | awk '/ALLOC/ { print $2 }'); do
    case " $COPIED " in *" $section "*) set -- "$@" -j "$section" && continue ;; esac
    case " $UNUSED " in *" $section "*) continue ;; esac
    refuse "linker.ld has no place for the section $section"
done

# A PE section's name has at most 8 characters.
objcopy "$@" --strip-all --rename-section .note.gnu.build-id=.note --rename-section .rela.dyn=.rela \
    --output-target "$kind-x86_64" "$elf" "$pe"

patch "$DLL_CHARACTERISTICS" '\0\01' # NX_COMPAT, for which objcopy has no option
patch "$TIME_STAMP" '\0\0\0\0'       # two builds are to be identical
patch "$CHECKSUM" '\0\0\0\0'         # now stale; zero means none
