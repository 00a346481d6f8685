#!/bin/bash
# Usage: fetch.sh FOLDER
# Unpacks the newest Linux and perf of Debian 13's backports into FOLDER, with busybox and every library. It installs
# nothing and keeps apt's lists apart from the machine's, so it works alike on any release, and for any user.
set -euo pipefail
# shellcheck source=tests/distros/apt.sh
source tests/distros/apt.sh

RELEASE=trixie
KEYRING=/usr/share/keyrings/debian-archive-keyring.gpg
KERNEL_PACKAGE='^linux-binary-unsigned-[0-9].*-cloud-amd64$'

folder=$(realpath -m "$1")
mirror=$(debian_mirror)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

mkdir -p etc/apt/{apt.conf.d,preferences.d} var/lib/apt/lists/partial var/cache/apt/archives/partial
: >status
for suite in $RELEASE $RELEASE-backports; do
    echo "deb [arch=amd64 signed-by=$KEYRING] $mirror $suite main"
done >etc/apt/sources.list
{
    apt_settings
    echo "Dir \"$work\"; Dir::State::status \"$work/status\"; APT::Sandbox::User \"$(id -un)\";"
    echo "APT::Install-Recommends false; Acquire::Languages none; Acquire::Retries 3;"
} >apt.conf
export APT_CONFIG=$work/apt.conf
apt-get -qq --error-on=any update

kernel=$(apt-cache pkgnames linux-binary | grep -E "$KERNEL_PACKAGE" | sort --version-sort | tail -n 1) ||
    { echo "$RELEASE-backports has no package that matches $KERNEL_PACKAGE" >&2 && exit 1; }
apt-get -qq download "$kernel"
apt-get -qq --download-only --target-release $RELEASE-backports install linux-perf busybox-static >/dev/null

rm -rf "$folder"
for package in ./*.deb var/cache/apt/archives/*.deb; do
    dpkg-deb --extract "$package" "$folder"
done
