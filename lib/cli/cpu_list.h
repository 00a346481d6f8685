/* The CPUs that -C names: `0,2,8-15` or `all`. */
#pragma once

#include "lib/base/outcome.h"
#include "lib/board/board.h"

/* Checks the spelling alone. */
bool cpu_list_parse(const char *list, struct outcome *outcome);

/* ERROR if the list names a CPU that the board lacks. */
bool cpu_list_fits(const char *list, const struct board *board, struct outcome *outcome);

/* NULL names the boot CPU, and `all` every CPU that firmware has enabled. */
bool cpu_list_has(const char *list, const struct board *board, unsigned cpu);
