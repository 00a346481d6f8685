# shellcheck shell=bash
# How this machine's apt reaches Debian, for scripts that need the packages of another release.

# The address of the archive: DEBIAN_MIRROR, or else the one that apt takes Debian's own packages from.
debian_mirror() {
    local mirror=${DEBIAN_MIRROR-}
    # shellcheck disable=SC2016 # a field of apt's
    [[ $mirror ]] || mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
    if [[ -z $mirror ]]; then
        echo "apt knows no Debian archive. Run apt-get update, or name one with DEBIAN_MIRROR=ADDRESS." >&2
        return 1
    fi
    echo "$mirror"
}

# The settings that go with that address, such as a proxy, as lines of apt.conf.
apt_settings() {
    apt-config dump --no-empty Acquire::http Acquire::https Acquire::Check-Valid-Until
}
