/* Records as text, in the lines of `perf report -D`. */
#pragma once

#include "lib/base/out.h"
#include "lib/ibs/sample.h"

/* Prints nothing unless En and Val are both set. */
void decode_sample(const struct out *out, const struct ibs_cpu *cpu, enum ibs_unit unit, const struct sample *sample);
