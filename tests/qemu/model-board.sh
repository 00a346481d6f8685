#!/bin/bash
# The model on a board with two of everything: CPUs that run together, their places, and the lines that they share.
# shellcheck source=tests/model/selftest.sh
source tests/model/selftest.sh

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

finish
