/* A signed probe must not be a way around Secure Boot, so under it nothing of the user's runs or reaches a register. */
#pragma once

#include "lib/cli/command.h"
#include "lib/machine.h"

/* ERROR, naming what is refused, if Secure Boot is on and the command would do either. */
bool secure_boot_allows(const struct machine *machine, const struct command *command, struct outcome *outcome);
