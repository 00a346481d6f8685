/* Which CPUs run a check at the same time. */
#pragma once

#include "lib/board/cpu_set.h"
#include "lib/checks/info.h"

/* Takes off `waiting` as many CPUs as can each have a quiet core, or a quiet CCX, at once. Otherwise it takes all. */
struct cpu_set company_next_wave(const struct board *board, enum company company, struct cpu_set *waiting);

/* The first of `free` above `cpu` that is so far from it, or CPUS_MAX. */
unsigned company_partner(const struct board *board, enum company company, unsigned cpu, const struct cpu_set *free);

/* What a board lacks on which no CPU finds a partner. */
const char *company_needs(enum company company);
