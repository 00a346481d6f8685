/* The CPUs that -C or --load names: `0,2,8-15` or `all`. */
#pragma once

#include "lib/board/cpu_set.h"
#include "lib/cli/command.h"

/* Checks the spelling alone. */
bool cpu_list_parse(const char *list, struct outcome *outcome);

/* ERROR if the list of this option names a CPU that the board lacks. */
bool cpu_list_on_board(const char *list, const char *option, const struct board *board, struct outcome *outcome);

/* NULL names the boot CPU, and `all` every CPU that firmware has enabled. */
bool cpu_list_has(const char *list, const struct board *board, unsigned cpu);
struct cpu_set cpu_list_set(const char *list, const struct board *board);

/*
 * The CPUs of -C. Without it, every enabled one for `check` and `exercise`, and the boot CPU for the rest. `kind` is
 * the command's own, or a part of the default run.
 */
struct cpu_set command_cpus(const struct command *command, enum command_kind kind, const struct board *board);
