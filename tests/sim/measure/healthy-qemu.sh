#!/bin/bash
# Usage: healthy-qemu.sh BOOTS
# The default run of the shipped image on healthy boards in QEMU, each with a drawn core. The simulation has neither
# QEMU's timers nor its way of sharing lines between CPUs, so some false alarms show only here.
boots=${1:?usage: healthy-qemu.sh BOOTS}
TEST_SCRATCH=${BUILD:-build}/healthy-qemu
# shellcheck source=tests/harness/qemu.sh
source tests/harness/qemu.sh
# shellcheck source=tests/check/proof.sh
source tests/check/proof.sh

BOOT_SECONDS=900
export scratch BOOT_SECONDS PATIENCE

# The lengths of these two lists have no common factor, so enough boots give each board each profile.
SHAPES=('--smp 1' '--smp 2 --threads 2' '--smp 4 --sockets 2 --ccx 2' '--smp 3' '--smp 4 --threads 2 --ccx 2'
    '--smp 2 --nodes 2 --far-nodes 1' '--smp 8 --sockets 2 --threads 2')
PROFILES=("${PROFILE_MIX[@]}" zen1)

# try_boot SEED OPTION...: a boot that raises an alarm keeps its stick.
# shellcheck disable=SC2317 # for_each_line calls it
try_boot() {
    local log=$scratch/$1.log model="core=$1 seed=$1 odd=0" ending
    boot "$log" "${@:2}" --model "$model" -- "--seed $1"
    ending=$(read_ending <"$log")
    if [[ $ending == missed* ]]; then
        rm -r "$log.d"
        echo "ok seed $1 ${*:2}"
    else
        echo "not ok $ending: ibsprobe-qemu ${*:2} --model '$model' -- --seed $1"
    fi
}

for ((seed = SEED * 1000; seed < SEED * 1000 + boots; seed++)); do
    echo "$seed --cpu ${PROFILES[seed % ${#PROFILES[@]}]} ${SHAPES[seed % ${#SHAPES[@]}]}"
done | for_each_line try_boot | as_tap
