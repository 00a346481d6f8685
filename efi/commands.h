/* Runs the commands of one start, each between its `command:` and `result:` lines. */
#pragma once

#include "lib/cli/script.h"
#include "lib/report/identity.h"

/* Whether any command needs more than the console. */
bool commands_need_machine(const struct script *script);

/* All run, unless one names a CPU that the board lacks (then none does) or Esc is pressed. */
void commands_run(const struct script *script, const struct machine *machine, const struct identity *identity,
                  struct outcome *outcome);
