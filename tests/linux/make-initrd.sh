#!/bin/bash
# Usage: make-initrd.sh INIT FILE
# Packs INIT with this machine's busybox and perf, and the libraries that they need.
set -euo pipefail

root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
mkdir "$root"/{dev,proc,sys,results}
install -m 755 "$1" "$root/init"

for name in busybox perf; do
    program=$(command -v $name) || { echo "$name is missing: run make setup-dev" >&2 && exit 1; }
    install -D "$program" "$root/bin/$name"
    for library in $(ldd "$program" 2>/dev/null | grep -o '/[^ ]*'); do
        install -D "$library" "$root$library"
    done
done

(cd "$root" && find . | cpio --quiet --create --format=newc --owner=0:0) >"$2"
