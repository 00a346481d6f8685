#!/bin/sh
# Usage: run.sh PROGRAM NAME [LIBFUZZER_OPTION...]
# Runs one fuzzer. Its corpus, its log and any input that it finds are kept beside PROGRAM; the seeds are only read.
set -eu

program=$1 name=$2
shift 2
here=$(dirname "$0")

SECONDS_PER_INPUT=10

mkdir -p "$program.corpus"
set -- -entropic_scale_per_exec_time=1 "$@" # or the few long inputs take nearly all the time
set -- "$@" -timeout=$SECONDS_PER_INPUT -artifact_prefix="$program." "$program.corpus"
[ ! -d "$here/seeds/$name" ] || set -- "$@" "$here/seeds/$name"
[ ! -f "$here/$name.dict" ] || set -- -dict="$here/$name.dict" "$@"

if ! "$program" "$@" >"$program.log" 2>&1; then
    tail -n 60 "$program.log"
    exit 1
fi
echo "fuzz $name: $(tail -n 1 "$program.log"), nothing found"
