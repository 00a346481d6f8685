/* `record` with its outputs: a perf.data file on the boot volume, and raw lines on the console. */
#pragma once

#include "lib/cli/invocation.h"

/* Without -o the capture goes beside the log, and a failure to save it costs only a note. */
void record_with_outputs(struct invocation *run);
