/* `record` with its outputs: a perf.data file on the boot volume, and raw lines on the console. */
#pragma once

#include "lib/commands/record/record.h"
#include "lib/report/identity.h"

/* Without -o the capture goes beside the log, and a failure to save it costs only a note. */
struct record_totals capture_record(const struct machine *machine, const struct identity *identity,
                                    const struct command *command, struct outcome *outcome);
