#!/bin/bash
# The probe's default run returns to the shell, and Linux then boots and uses IBS as if nothing had happened.
# shellcheck source=tests/linux/linux.sh
source tests/linux/linux.sh

boot_linux zen5 cpu=zen5 ops,fetch ibsprobe.efi
check "the probe passes" well_formed "$scratch/zen5/log" PASS
check "Linux then boots, and finds IBS" ran_cleanly zen5
check "it samples ops" has_samples "$scratch/zen5/ops.data" ibs_op_ctl
check "it samples fetches" has_samples "$scratch/zen5/fetch.data" ibs_fetch_ctl
finish
