#!/bin/bash
# Usage: fetch-kernel.sh FILE
# Downloads the newest Linux 6.12 that apt offers, and keeps only its kernel image. Nothing is installed.
set -euo pipefail

PATTERN='^linux-image-6\.12\.[0-9]+\+deb[0-9]+-amd64-unsigned$'

package=$(apt-cache search --names-only "$PATTERN" | cut -d' ' -f1 | sort --version-sort | tail -n 1)
if [[ -z $package ]]; then
    echo "apt has no package that matches $PATTERN: this needs Debian 12 or 13, after apt-get update" >&2
    exit 1
fi

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
chmod 777 "$folder" # apt downloads as a user of its own
(cd "$folder" && apt-get -qq download "$package")
dpkg-deb --fsys-tarfile "$folder"/*.deb | tar -xO --wildcards './boot/vmlinuz-*' >"$1"
