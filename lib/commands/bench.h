/* The `bench` command: what sampling costs on this CPU. */
#pragma once

#include "lib/cli/command.h"
#include "lib/report/survey.h"

struct survey bench_run(const struct machine *machine, const struct command *command, const struct out *out,
                        struct outcome *outcome);
