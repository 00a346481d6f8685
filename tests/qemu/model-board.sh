#!/bin/bash
# The model on a board with two of everything: CPUs that run together, their places, and the lines that they share.
# shellcheck source=tests/model/selftest.sh
source tests/model/selftest.sh

BOOT_SECONDS=300 # for 32 CPUs

{
    part together '' together
    part barrier fault=ap_hangs_at_barrier together
    part refused fault=no_nonblocking_calls together
    part stay '' stay
    part blocking '' blocking
    part timeout fault=ap_hangs blocking
    part topology '' topology
    part share '' share
    part device fault=x2apic device
} | selftest_disk
shell_start "$log" --disk "$disk" --smp 32 --sockets 2 --nodes 2 --ccx 2 --threads 2 --far-nodes 1
boot_wait

check "each CPU counts only its own instructions" shows together ' nmis=3200 misuses=0 ' '^model: state intact'
check "by their TSCs, all work at once at full speed" shows together 'took 26 to 26 ms, and 2[0-6] ms of it at once'
check "a short wait stays short, and a timer ends each HLT" shows together 'at most [5-7][0-9] us; timers woke 31$'
check "a long wait costs few exits" shows together 'long wait took 20[0-9]{3} ms' ' exits=[0-9]{1,5} '
check "a CPU can hang at a barrier" shows barrier 'a CPU missed a barrier' ' misuses=0 '
check "firmware can refuse a call that does not block" shows refused 'refused with 8000000000000003'
check "to leave an AP running is a misuse" shows stay 'misuse on cpu 1: the program ended while'
check "blocking calls work, even after that hang" shows blocking 'all status=0 ran=31 at_once=31 ' \
    'one-by-one status=0 ran=31 at_once=1 '
check "one that times out names the CPU" shows timeout 'all status=8000000000000012 ran=30 .* failed=20$'
check "CPUID places the last thread" shows topology 'l3=c163 core=1f,107,1 ccx=2,4,201$'
check "a line comes from the cache at each distance" shows share 'first from 1 l2miss=0 ' \
    'first from 2 l2miss=1 data2=1$' 'first from 4 l2miss=1 data2=2$' 'first from 8 l2miss=1 data2=15$' \
    'first from 16 l2miss=1 data2=215$'
check "a second reader finds it owned" shows share 'second from 31 l2miss=1 data2=235$'
check "a reader's later passes are its own" shows share 'again from 31 l2miss=(0 |1 data2=(2?1)?3$)'
check "a device is MMIO in x2APIC mode too" shows device 'uc=1 data2=7, and 4 instructions a lap' ' misuses=0 '
finish
