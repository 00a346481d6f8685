# shellcheck shell=bash
# For the tests of ibsreport. It includes tap.sh.
# shellcheck source=tests/harness/tap.sh
source tests/harness/tap.sh

ibsreport=$BUILD/unit/ibsreport

# Made by the probe on the model; their README says how.
FIXTURES=tests/host/format-1
export FIXTURES_2=tests/host/format-2
export PASS_LOG=$FIXTURES/pass.log FAIL_LOG=$FIXTURES/fail.log CAPTURE=$FIXTURES/pass.data

# A sanitizer's report must not pass for a FAIL.
export ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99

out=$scratch/out err=$scratch/err

# report STATUS ARGUMENT...: runs ibsreport, which must exit so. Its output is then in $out and $err.
report() {
    local status=0
    "$ibsreport" "${@:2}" >"$out" 2>"$err" || status=$?
    ((status == $1)) || fail "exit status $status, not $1: $(head -n 5 "$err")"
}

# refuses ERE ARGUMENT...
refuses() {
    report 2 "${@:2}" && has "$err" "$1"
}

# holds JQ_EXPRESSION: of $out.
holds() {
    jq -e "$1" "$out"
}

# xpath_is XPATH VALUE: of $out.
xpath_is() {
    local found
    found=$(xmllint --xpath "$1" "$out") || return
    [[ $found == "$2" ]] || fail "$1 is '$found', not '$2'"
}

# line_of LOG ERE: the number of the first line that matches.
line_of() {
    grep -anE -m 1 -e "$2" "$1" | cut -d: -f1
}
