#!/bin/bash
# The launcher and the test runner, on a stand-in for QEMU: neither may call a bad run good.
source tests/harness/tap.sh

export IBSPROBE_DATA=$scratch/data OVMF_CODE=$scratch/data/firmware OVMF_VARS=$scratch/data/firmware
mkdir "$scratch/bin" "$IBSPROBE_DATA"
ln -s "$(realpath "$BUILD/ibsprobe.img")" "$PWD/tests/model/qemu-flags.sh" "$IBSPROBE_DATA"
touch "$IBSPROBE_DATA"/{model.efi,firmware}
PATH=$scratch/bin:$PATH

# script FILE COMMANDS
script() {
    printf '#!/bin/sh\n%s\n' "$2" >"$1"
    chmod +x "$1"
}

# gives STATUS ERE QEMU_COMMANDS [OPTION...]
gives() {
    script "$scratch/bin/qemu-system-x86_64" "$3"
    exits "$1" host/ibsprobe-qemu --output "$scratch/a, b" "${@:4}" </dev/null >"$scratch/out" 2>&1 &&
        has "$scratch/out" "$2"
}

refuses() {
    gives 2 "$1" "echo 'ibsprobe: verdict PASS'" "${@:2}"
}

pass="printf '\\033[2J\\033[01;01Hibsprobe: verdict PASS\\r\\n'"
check "PASS is 0, and is shown clean" gives 0 '^ibsprobe: verdict PASS$' "$pass"
for verdict in FAIL ERROR UNSUPPORTED PASSED; do
    check "$verdict is 1" gives 1 "$verdict" "echo 'ibsprobe: verdict $verdict'"
done
check "a PASS inside another line is none" gives 2 'no verdict' "echo 'command: ibsprobe: verdict PASS'"
check "misuse spoils a PASS, even after it" gives 2 'not count: model: misuse' "$pass; echo 'model: misuse LVT'"
check "so does an error of the model" gives 2 'not count: model: error' "echo 'model: error x'; $pass"
check "QEMU's own complaint is shown" gives 2 'no such device' 'echo no such device >&2; exit 1'
check "a hang ends at the time limit" gives 2 'time limit of 1 s' 'exec sleep 600' --seconds 1
check "a guest that stays on after its verdict is ended" gives 0 PASS "$pass; exec sleep 600"
check "sockets become memory nodes" gives 2 'nodeid=1,memdev=ram1,cpus=4-7' 'echo "$*"' --smp 8 --sockets 2
check "and have two CPUs each by default" gives 2 '-smp 6,sockets=3,cores=2,threads=1 ' 'echo "$*"' --sockets 3
check "a board has threads, CCXs and nodes" gives 2 \
    '-smp 16,sockets=2,cores=4,threads=2 .*ram3,cpus=12-15 .*nodeid=4,memdev=ram4 .* ccx=2' 'echo "$*"' \
    --sockets 2 --nodes 2 --ccx 2 --threads 2 --far-nodes 1
# shellcheck disable=SC2016 # for the stand-in
check "the time limit grows with the CPUs" gives 2 ' 1200 qemu-system' 'tr "\0" " " </proc/$PPID/cmdline; echo' --smp 16
check "the console is a pipe with no name" gives 2 '^pipe:' 'readlink /proc/$$/fd/1'
for folder in 'x@@1M' 'a?b:c' $'two\nlines' "$(printf '%0200d' 0)"; do
    check "the output may be ${folder::3}..." gives 0 PASS "$pass" --output "$scratch/$folder"
done
check "and its arguments reach the disk" has <(cd "$scratch/x@@1M" && mtype -i disk.img@@1M ::ibsprobe.cfg) poweroff
check "a comma in a path is escaped" gives 2 '/a,, b/disk\.img' 'echo "$*"'

check "an unknown option is named" refuses 'unknown option --smpp' --smpp 2
check "so is one without its value" refuses '--cpu needs a value' --cpu
check "a count must be a number" refuses "smp must be a whole number from 1, not '2\+2'" --smp 2+2
check "CPUs must divide among sockets" refuses '3 CPUs .* 2 sockets' --smp 3 --sockets 2
check "single-core sockets are refused" refuses '2 sockets need at least 4 CPUs' --smp 2 --sockets 2
check "CPUs must fill the CCXs" refuses '6 CPUs do not fill 4 CCXs' --smp 6 --nodes 2 --ccx 2
check "CCXs need APIC ids of their own" refuses 'cores each, not 3' --smp 6 --ccx 2
check "a core has two threads at most" refuses 'at most 2 threads' --threads 4
mkdir -p "$scratch/blocked/disk.img" "$scratch/unlogged/console.log"
check "a disk that cannot be written is 2" refuses 'cannot write .*disk.img' --output "$scratch/blocked"
check "so is a log" refuses 'console.log' --output "$scratch/unlogged"
check "there is a most CPUs" refuses 'at most 255' --smp 256
check "memory needs its unit" refuses 'like 512M' --memory 512
check "plain QEMU takes no fault" refuses 'no model' --cpu none --fault x
check "a missing disk is named" refuses 'nowhere.img is missing' --disk nowhere.img

# counts STATUS SUMMARY COMMANDS: what the runner makes of a test that runs COMMANDS.
counts() {
    script "$scratch/sample.sh" "$3"
    BUILD=$scratch exits "$1" tests/harness/run-tests "$scratch/sample.sh" >"$scratch/out" &&
        has <(tail -n 1 "$scratch/out") "^$2\$"
}

check "the runner counts passes" counts 0 '2 passed, 0 failed' \
    'echo ok 1; echo "# figure: 7 of 9"; echo ok 2; echo 1..2'
check "and prints figures" has "$scratch/out" '^7 of 9$'
check "it counts a failure" counts 1 '1 passed, 1 failed' 'echo ok 1; echo not ok 2; echo 1..2'
check "a skip is neither" counts 0 '1 passed, 0 failed' 'echo ok 1; echo "not ok 2 # SKIP x"; echo 1..2'
check "a test that stops short has failed" counts 1 '1 passed, 1 failed' 'echo 1..2; echo ok 1'
check "so has one that crashes at the end" counts 1 '1 passed, 1 failed' 'echo 1..1; echo ok 1; exit 1'
check "and one that checks nothing" counts 1 '0 passed, 1 failed' true

finish
