#!/bin/busybox sh
# shellcheck shell=sh
# The guest's only process. It records each event of $EVENTS, from the kernel's command line, and sends the captures
# and the kernel's log out of the second serial port as a tar file, after the line "results".
/bin/busybox --install -s /bin
mount -t devtmpfs dev /dev
mount -t proc proc /proc
mount -t sysfs sys /sys
mount --bind /dev/null /proc/kallsyms # perf would spend most of its time reading that
echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent # no throttling: this CPU is slow

OP_PERIOD=16384
FETCH_PERIOD=16384

record() {
    name=$1 event=$2 period=$3
    shift 3
    perf record --quiet --no-buildid --no-bpf-event --synth=no --all-cpus --raw-samples "$@" --event "$event" \
        --count "$period" --output "/results/$name.data" -- sh -c 'head -c 400000 /bin/perf | sha256sum' >/dev/null
    echo "linux: $name: perf's status is $?"
}

for name in $(echo "${EVENTS-}" | tr , ' '); do
    case $name in
    raw) record "$name" ibs_op/cnt_ctl=1/ $OP_PERIOD ;;
    ops) record "$name" ibs_op/cnt_ctl=1/ $OP_PERIOD --data ;;
    cycles) record "$name" ibs_op// $((OP_PERIOD * 16)) --data ;;
    l3miss) record "$name" ibs_op/cnt_ctl=1,l3missonly=1/ $((OP_PERIOD * 4)) --data ;;
    fetch) record "$name" ibs_fetch/rand_en=1/ $FETCH_PERIOD ;;
    fetch_l3miss) record "$name" ibs_fetch/l3missonly=1/ $FETCH_PERIOD ;;
    esac
done

dmesg >/results/dmesg
stty -F /dev/ttyS1 raw 115200
{ printf '\nresults\n' && tar -cz -C /results .; } >/dev/ttyS1
echo "linux: done"
poweroff -f
