/* The `info` command: interrupt routing, capabilities and errata. The identity block comes before it. */
#pragma once

#include "lib/cli/command.h"
#include "lib/report/survey.h"

/* It describes and does not judge: only a CPU that cannot be visited keeps it from passing. */
struct survey info_run(const struct machine *machine, const struct command *command, const struct out *out,
                       struct outcome *outcome);
