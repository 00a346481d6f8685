/* Reading the value of each option into a command. */
#pragma once

#include "lib/cli/options.h"

/* For any option that takes a value, but -e and -c, which depend on each other. */
bool option_set_value(struct command *command, enum option_id id, const char *value, struct outcome *outcome);
