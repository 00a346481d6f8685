/* What sampler.c and confirm.c share. Private to lib/run. */
#pragma once

#include "lib/run/sampler.h"

#define BATCH_RECORDS_MIN 8U

/* One start and stop of the units, for so many records of each. They are judged, and added to `yield`. */
bool batch_take(struct sampler *sampler, const struct request *request, const size_t sizes[UNIT_COUNT],
                struct progress *progress, struct yield *yield, struct outcome *outcome);

/* When a sampling or a confirmation that begins now must end. */
uint64_t batch_deadline(const struct sampler *sampler);
