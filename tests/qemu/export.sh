#!/bin/bash
# What `exercise` saves in the simulation is exported, assembled and booted on the model with no probe.
source tests/harness/qemu.sh

# An eighth of the default keeps the healthy runs short. These defects need far fewer.
RECORDS=1024
LOAD_ADDRESS=0x4000000

# prepare DEFECT ID: the disk $scratch/DEFECT/disk.img, for a failure of that id.
prepare() {
    local folder=$scratch/$1
    mkdir "$folder"
    "$BUILD/ibssim" odd=0 "fault=$1" "folder=$folder" -- exercise -n 300 --stop-on-fail >"$folder/sim.log" 2>&1
    has "$folder/results/0001.repro" "^failed: $2\$" &&
        "$BUILD/ibsreport" export "$folder/results/0001.repro" -o "$folder/flat.asm" &&
        nasm -f bin -Werror -DTEXT_PORT=0x3f8 -DRESULT_PORT=0xf4 -DRECORDS=$RECORDS "$folder/flat.asm" \
            -o "$folder/flat.bin" &&
        new_disk "$folder/disk.img" && put_file "$folder/disk.img" EFI/BOOT/BOOTX64.EFI "$BUILD/loader/flat.efi" &&
        put_file "$folder/disk.img" flat.bin "$folder/flat.bin"
}

# run DEFECT MODEL: boots that disk. Then $log has the console, $port the result port, and $state what a debugger sees.
run() {
    log=$scratch/$1/${2%%=*}.log port=$log.port state=$log.state
    boot_start "$log" --disk "$scratch/$1/disk.img" --model "$2 seed=$SEED" \
        --qemu -chardev --qemu "file,id=result,path=$port" \
        --qemu -device --qemu isa-debugcon,iobase=0xf4,chardev=result \
        --qemu -gdb --qemu "unix:$(realpath --relative-to=. "$scratch")/gdb,server=on,wait=off"
    # shellcheck disable=SC2016 # these are gdb's variables
    await '^ibs-export: ' && (cd "$scratch" && gdb -batch -nx -ex 'target remote gdb' \
        -ex "printf \"at %#x with %c\\n\", ((long)\$rip - $LOAD_ADDRESS) & -16, \$al" \
        -ex 'printf "record %#lx %#lx\n", ((long *)$rsi)[1], ((long *)$rsi)[5]' \
        -ex 'printf "row %#lx %#lx\n", ((long *)$rbx)[0], ((long *)$rbx)[7]') >"$state" 2>&1
    boot_stop
}

# ends ERE OFFSET LETTER
ends() {
    has "$log" "^ibs-export: $1" && lacks "$log" 'model: (misuse|error)' && has "$state" "^at $2 with $3\$" &&
        has "$port" "^$3\$"
}

# The model's defect inverts bit 7 of DC_LINAD.
keeps_the_wrong_record() {
    local rip linear due_rip due_linear
    read -r _ rip linear < <(grep '^record ' "$state") && read -r _ due_rip due_linear < <(grep '^row ' "$state") &&
        ((rip == due_rip && (linear ^ due_linear) == 0x80))
}

# prove DEFECT ID
prove() {
    check "$1 gives an export" prepare "$1" "$2"
    run "$1" "core=$SEED"
    check "it passes on a healthy core" ends PASS 0x10 P
    run "$1" "fault=$1"
    check "it fails $2 on the defect" ends "FAIL $2: " 0x20 F
}

prove linear_bit_flipped records.linear
check "the wrong record and its instruction's row are kept" keeps_the_wrong_record

# The program itself makes this filter discard. An address filter may discard only tags in the code around it.
prove strmst_filter_stalls exercise.dropped
run strmst_filter_stalls caps=0x3ff
check "a CPU without the filter neither passes nor fails" ends 'UNTESTED the CPU lacks' 0x30 U
finish
