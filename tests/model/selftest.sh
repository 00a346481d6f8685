# shellcheck shell=bash
# For the scripts that drive the model with its self-test.
# shellcheck source=tests/harness/qemu.sh
source tests/harness/qemu.sh

disk=$scratch/disk.img log=$scratch/log

# selftest_disk: makes the disk, whose shell runs standard input.
selftest_disk() {
    new_disk "$disk"
    put_file "$disk" selftest.efi "$BUILD/model-selftest.efi" </dev/null
    use_shell "$disk"
}

# part NAME OPTIONS [ARGUMENT]: one run of the self-test.
part() {
    printf '%s\n' "echo part $1" "modelctl.efi core=plain $2" "selftest.efi ${3-}" "modelctl.efi report"
}

# shows NAME ERE...
shows() {
    local pattern
    awk -v name="$1" '/^part / { inside = $2 == name } inside' "$log" >"$scratch/$1"
    for pattern in "${@:2}"; do
        has "$scratch/$1" "$pattern" || { head -n 20 "$scratch/$1" && return 1; }
    done
}
