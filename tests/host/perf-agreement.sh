#!/bin/bash
# perf and ibsreport decode the same random records alike, line for line, for each generation that this perf knows.
source tests/harness/tap.sh

ibsreport=$BUILD/unit/ibsreport
RECORDS=20000 # half of them op, and half fetch
CURRENT=7.2   # the first perf that decodes Zen 6; its lines are compared as they are

version=$(perf version | cut -d ' ' -f 3)
older=1
printf '%s\n' $CURRENT "$version" | sort --version-sort --check=quiet && older=0

# agree NAME SIGNATURE CAPS
agree() {
    local base=$scratch/$1
    "$BUILD/random_capture" "$base.data" "$2" "$3" $RECORDS &&
        perf report -D -i "$base.data" |
        awk -v caps=$(($3)) -v older=$older -f tests/host/tools/perf-versions.awk >"$base.perf" &&
        "$ibsreport" decode "$base.data" >"$base.ours" || return
    (($(grep -c '^ibs_.*_ctl:' "$base.perf") > RECORDS * 9 / 10)) || fail "perf decoded too few records" || return
    diff "$base.perf" "$base.ours" && rm "$base.perf"
}

while read -r name signature caps; do
    if ((older)) && [[ $name == zen[56] ]]; then
        skip "$name" "perf $version does not know its fields; make test-perf7 runs this"
    else
        check "$name" agree "$name" "$signature" "$caps"
    fi
done <<'END'
k10 0x100f42 0x1f
bulldozer 0x600f12 0xff
excavator 0x660f01 0x7ff
zen2 0x830f10 0x3ff
zen3-milan 0xa00f11 0x3ff
zen3-vermeer 0xa20f10 0x3ff
zen4 0xa10f11 0xbff
zen5 0xb00f21 0x81bff
zen6 0xb50f00 0xffbff
END

decodes_as_zen4() {
    "$ibsreport" decode "$@" | cmp - "$scratch/zen4.ours"
}

through_perf_inject() {
    perf inject -i "$scratch/zen4.data" -o "$scratch/injected.data" && decodes_as_zen4 "$scratch/injected.data"
}

through_perf_text() {
    perf report -D -i "$scratch/zen4.data" | decodes_as_zen4 --caps bff --cpu a10f11
}

opens_without_warning() {
    perf report --stdio -i "$scratch/zen4.data" 2>&1 >/dev/null | (! grep .)
}

check "a perf.data on a pipe" decodes_as_zen4 <(cat "$scratch/zen4.data")
check "a perf.data that perf wrote again" through_perf_inject
check "the whole output of perf report -D, as label: hex lines" through_perf_text
check "perf has no warning" opens_without_warning
finish
