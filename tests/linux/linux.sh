# shellcheck shell=bash
# For scripts that boot Linux on the model. It includes the QEMU harness.
# shellcheck source=tests/harness/qemu.sh
source tests/harness/qemu.sh

BOOT_SECONDS=600
DISK_MIB=160
PERF_IBS_LINE=$'^(ibs_[a-z0-9_]+|Ibs[A-Za-z]+|ic_ibs_ext_ctl):\t'

# The HPET is the model's. The rest saves time, or quiets alarms that a CPU of 16 MIPS would set off.
KERNEL_OPTIONS='initrd=initrd console=ttyS0 quiet oops=panic panic=-1 nohpet tsc=reliable nowatchdog mitigations=off'
KERNEL_OPTIONS+=' cryptomgr.notests rcupdate.rcu_cpu_stall_suppress=1 init_on_alloc=0 rodata=off no5lvl'
KERNEL_OPTIONS+=' initcall_blacklist=trace_eval_init,init_kprobe_trace,load_system_certificate_list,tracer_init_tracefs'
KERNEL_OPTIONS+=' noxsave' # or Linux and libc would use more of AVX-512 than the model has

PATH=$(realpath "$BUILD/linux/bin"):$PATH # the perf that goes with this kernel

# boot_linux NAME MODEL_OPTIONS EVENTS [SHELL_COMMAND]: runs the command, and then Linux, which records the events
# that events.txt names. The folder $scratch/NAME then has log, dmesg, sysfs, and EVENT.data and EVENT.nmis for each.
boot_linux() {
    local folder=$scratch/$1
    local disk=$folder/disk.img
    mkdir -p "$folder"
    truncate --size ${DISK_MIB}M "$disk"
    mformat -F -i "$disk" ::
    mcopy -i "$disk" "$BUILD"/{ibsprobe.efi,modelctl.efi,linux/initrd} ::
    mcopy -i "$disk" "$BUILD/linux/vmlinuz" ::linux.efi
    printf '%s\r\n' '@echo -off' fs0: "${4-}" "linux.efi $KERNEL_OPTIONS EVENTS=$3" 'reset -s' |
        mcopy -i "$disk" - ::startup.nsh

    shell_start "$folder/log" --disk "$disk" --memory 1G --model "$2" --qemu -serial --qemu "file:$folder/port"
    boot_wait
    rm "$disk"
    LC_ALL=C sed '1,/^results$/d' "$folder/port" | tar -xzm -C "$folder" # the firmware has used that port too
}

# finished FOLDER: init.sh reached its end. If not, the console's last lines say where it stopped.
finished() {
    has "$1/log" '^linux: done' && return
    tail -n 35 "$1/log"
    tail -n 3 "$1/log.err"
    return 1
}

# ran_cleanly NAME: Linux found IBS, and neither it nor the model complained.
ran_cleanly() {
    local folder=$scratch/$1
    finished "$folder" &&
        has "$folder/dmesg" 'perf: AMD IBS detected' &&
        lacks "$folder/dmesg" 'NMI received|Dazed and confused|Firmware Bug|unchecked MSR|WARNING:|BUG:|Oops' &&
        lacks "$folder/log" "^model: (misuse|error)|perf's status is [^0]"
}

# columns CAPTURE NAME...: those columns of each sample, as ibsreport reads them.
columns() {
    "$BUILD/ibsreport" convert "$1" --format csv | awk -F, -v names="${*:2}" '
        { sub(/\r$/, "") }
        NR == 1 { count = split(names, wanted, " "); for (i = 1; i <= NF; i++) column[$i] = i; next }
        { for (i = 1; i <= count; i++) printf "%s%s", $column[wanted[i]], i < count ? " " : "\n" }'
}

# has_samples CAPTURE LABEL [TEXT]: perf itself decodes enough LABEL lines, and each of them holds TEXT.
has_samples() {
    local least=20 lines all
    lines=$(perf report -D -i "$1" 2>/dev/null | grep -a "^$2:")
    all=$(grep -c . <<<"$lines")
    ((all >= least)) || fail "$all samples in $1, which is under $least" || return
    ! grep -v -m 3 -e "${3-}" <<<"$lines" || fail "those lack '${3-}'"
}

# decodes_alike CAPTURE...: ibsreport prints the lines that perf does.
decodes_alike() {
    local capture
    for capture; do
        "$BUILD/ibsreport" decode "$capture" >"$capture.ours" && has "$capture.ours" '^ibs_' || return
        perf report -D -i "$capture" 2>/dev/null | grep -aE "$PERF_IBS_LINE" | diff - "$capture.ours" || return
    done
}

# words_agree CAPTURE...: for each sample, ibsreport computes the data_src that the kernel did.
words_agree() {
    local capture
    for capture; do
        columns "$capture" level_word data_src ibs_op_data3 | awk '
            $1 "" != $2 { print "ibsreport has " $1 " and the kernel " $2 ", for OP_DATA3 " $3; wrong++ }
            END { exit wrong || !NR }' || return
    done
}
