#!/bin/bash
# Instructions and MSR accesses from NMI to IRET for a full op sample: the probe's and Linux's, in one boot.
# shellcheck source=tests/linux/linux.sh
source tests/linux/linux.sh

TARGET_INSTRUCTIONS=70
OPTIONS='cpu=zen5 log=poweroff'

boot_linux both "$OPTIONS" raw "$(printf '%s\r\n' 'ibsprobe.efi record -e ibs_op/cnt_ctl=1/ -n 1000' \
    'modelctl.efi report' "modelctl.efi $OPTIONS")"
ran_cleanly both && has_count "$scratch/both/log" 2 '^model: handler runs=[1-9]' || exit 1

awk -F '[ =]' -v target=$TARGET_INSTRUCTIONS '
    /^model: handler / {
        who = who ? "Linux" : "ibsprobe"
        printf "%-9s %5d instructions and %d MSR accesses, the mean of %d NMIs\n", who ":", $6, $8, $4
        instructions[who] = $6
        msrs[who] = $8
    }
    END {
        met = instructions["ibsprobe"] <= target && msrs["ibsprobe"] <= msrs["Linux"]
        printf "target: at most %d instructions, and no more MSR accesses than Linux: %s\n", target,
            met ? "met" : "MISSED"
        exit !met
    }' "$scratch/both/log"
