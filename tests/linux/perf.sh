#!/bin/sh
# Installed as build/linux/bin/perf: runs the perf that fetch.sh unpacked, with its own libraries.
root=$(dirname "$0")/../root
libraries=$root/usr/lib/x86_64-linux-gnu
exec "$libraries/ld-linux-x86-64.so.2" --library-path "$libraries" "$root/usr/bin/perf" "$@"
