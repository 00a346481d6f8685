#!/bin/bash
# Hard use, with NMIs that come late at random: no sample may be lost or invented, and nothing may stay changed.
# slow
source tests/harness/qemu.sh

SAMPLES=${SOAK_SAMPLES:-100000}
STOPS=${SOAK_STOPS:-10000}
STOPS_PER_ROUND=24 # of setup.stop, each somewhere in a period
SECONDS_MAX=3000
rounds=$(((STOPS + STOPS_PER_ROUND - 1) / STOPS_PER_ROUND))

# One CPU has the Dis bit to stop with, and the other has not.
cat >"$scratch/soak.cases" <<END
case stops with Dis
model cpu=zen6 fault=late_nmi,nmi_after_stop
args check --only setup.stop --repeat $rounds
seconds $SECONDS_MAX
verdict PASS

case stops without Dis
model cpu=zen4 fault=late_nmi,nmi_after_stop
args check --only setup.stop --repeat $rounds
seconds $SECONDS_MAX
verdict PASS

case samples
model cpu=zen6 fault=late_nmi
args record -n $SAMPLES -c 2048 -e ibs_op/cnt_ctl=1/ stream size=4M pages=4k mem=wc
seconds $SECONDS_MAX
verdict PASS
expect contents verified
END

# number LOG PREFIX SUFFIX: the number that stands between the two.
number() {
    sed -En "s/.*$2([0-9]+)$3.*/\\1/p" "$1" | tail -n 1
}

all_cases_pass() {
    run_cases "$scratch/soak.cases" "$scratch/logs" | tee "$scratch/tap"
    has_count "$scratch/tap" 3 '^ok '
}

check "every run passes, with no misuse, and every register, table and page as it was" all_cases_pass

for run in 1 2; do
    starts=$(number "$scratch/logs/$run.log" ' starts=' '')
    check "the model saw $STOPS starts in run $run" test "$starts" -ge "$STOPS"
    figure "soak run $run: $starts starts and stops, $(number "$scratch/logs/$run.log" ' nmis=' '') NMIs"
done

log=$scratch/logs/3.log
kept=$(number "$log" 'samples: ' ' kept')
late=$(number "$log" ' ' ' late')
taken=$(number "$log" 'samples op=' '')
check "the probe kept $SAMPLES samples" test "$kept" = "$SAMPLES"
check "the model's count is the probe's: those kept, and those that came as a stop began" test "$taken" = $((kept + late))
figure "soak run 3: the model took $taken samples; the probe kept $kept and counted $late late"
finish
