#!/bin/sh
# Usage: list-faults.sh [defect|hazard|mishap|question]
# Prints the switches that the model's fault= accepts, one a line: kind, name and description, with tabs between.
set -eu
cd "$(dirname "$0")/../.."

cpp -P -I. '-DSWITCH(kind, name, effect, reg, bits, description)=@kind name description' tests/model/faults/all.def |
    tr -d '\n' | tr @ '\n' |
    sed -n 's/" *"//g; s/^\('"${1:-[a-z]*}"'\) \([a-z0-9_]*\) "\(.*\)" *$/\1\t\2\t\3\n/p' | grep .
