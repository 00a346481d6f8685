/* The verdict of a recording on many CPUs: which passed, which failed alike, and the cause. */
#pragma once

#include "lib/commands/record/wave.h"

/* `done` are the CPUs whose recording was not cut short by Esc, or failed before that. */
void recorder_conclude(const struct recorder *recorder, const struct cpu_set *done);
