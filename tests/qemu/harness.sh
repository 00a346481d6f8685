#!/bin/bash
# The runner of cases can fail, and a case that never returns fails alone.
source tests/harness/qemu.sh

cat >"$scratch/sample.cases" <<'END'
case wrong verdict
model none
args help
verdict FAIL

case missing line
model none
args help
verdict PASS
expect ^no such line

case refused line
model none
args help
verdict PASS
refuse ^ibsprobe: begin

case wrong count
model none
args help
verdict PASS
count 2 ^ibsprobe: begin

case waits for ever
model none
args help --then wait
seconds 3
verdict PASS

case comes after it
model none
args help
verdict PASS
END

tap=$scratch/sample.tap
run_cases "$scratch/sample.cases" "$scratch/logs" >"$tap"
check "a file with a failing case fails" test $? = 1
for name in 'wrong verdict' 'missing line' 'refused line' 'wrong count' 'waits for ever'; do
    check "the case '$name' is not ok" has "$tap" "^not ok [0-9] - $name"
done
check "the case after the hang still runs" has "$tap" '^ok 6 - comes after it'

printf 'case x\nverdict PASS\nexpcet y\n' >"$scratch/typo.cases"
check "a mistyped keyword is refused" has <(run_cases "$scratch/typo.cases" "$scratch/logs") "line 3: unknown keyword"

finish
