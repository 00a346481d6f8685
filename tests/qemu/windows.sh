#!/bin/bash
# What code in a step cannot do, on an AP that runs together with another.
source tests/harness/qemu.sh

# try NAME ROUTINE PARAMETERS [ERROR_CODE]: a case that ends in that page fault, or without one passes.
try() {
    nasm -f bin -DTRY="$2" tests/qemu/windows.asm -o "$scratch/$2.bin"
    printf '%s\n' "case $1" 'machine smp=3' "file try.bin $scratch/$2.bin" \
        "args record -n 8 -C 1-2 -- code file=try.bin size=4K $3"
    if [[ -n ${4-} ]]; then
        printf '%s\n' 'verdict ERROR' 'count 2 ^fault: vector 14 ' "count 2 ^fault: error code $4,"
    else
        echo 'verdict PASS'
    fi
}

{
    try 'write-back data stays at its physical address' read_data_at_its_physical_address pages=4k
    try 'write-combining data does not' read_data_at_its_physical_address 'pages=4k mem=wc' 0x0
    try 'nor does uncached data in a large page' read_data_at_its_physical_address 'pages=2m mem=uc' 0x0
    try 'nor does code' read_code_at_its_physical_address pages=4k 0x0
    try 'code cannot be written' write_code pages=4k 0x3
    try 'data cannot be run' run_data pages=4k 0x11
} >"$scratch/windows.cases"

run_cases "$scratch/windows.cases" "$scratch/cases"
