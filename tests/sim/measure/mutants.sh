# shellcheck shell=bash
# What the scripts of `make mutate` share.
# shellcheck source=tests/check/proof.sh
source tests/check/proof.sh

# The smallest board that moves the three low bits of DataSrc. No odd record may stand in for a mutant.
export MUTANT_BOARD='smp=4 sockets=2 ccx=2' MUTANT_MODEL="seed=$SEED odd=0"

list_mutants() {
    "$BUILD/sim/list_mutants" | grep -E "${MUTANTS:-.}"
}

mutant_run() {
    # shellcheck disable=SC2086
    default_run $MUTANT_BOARD $MUTANT_MODEL "$@"
}

# score RESULTS [AWK-OPTION...]
score() {
    local bits
    # shellcheck disable=SC2086
    bits=$("$IBSSIM" $MUTANT_BOARD -- list 2>&1 | sed -n 's/^sim: .* address_bits=\([0-9]*\).*/\1/p')
    awk -v address_bits="$bits" "${@:2}" -f tests/sim/measure/score.awk tests/sim/measure/reasons.txt "$1"
}
