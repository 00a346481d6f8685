#!/bin/bash
# Usage: write-docs.sh RESULTS PAGE
# Replaces all below the page's marker with the score and the survivors of a whole run of mutate.sh.
set -euo pipefail
results=${1:?usage: write-docs.sh RESULTS PAGE} page=${2:?usage: write-docs.sh RESULTS PAGE}
# shellcheck source=tests/sim/measure/mutants.sh
source tests/sim/measure/mutants.sh

if ! cmp -s <(cut -d ' ' -f 1 "$results") <(MUTANTS=. list_mutants | cut -d ' ' -f 1); then
    echo "write-docs: $results does not hold every mutant; run make mutate first"
    exit 1
fi
status=0
text=$(sed '/^<!-- .*make mutation-docs/q' "$page" && echo && score "$results" -v survivors=1) || status=$?
echo "$text" >"$page"
exit $status
