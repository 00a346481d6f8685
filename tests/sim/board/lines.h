/* Which CPU's cache holds a line that it wrote. A write counts for its whole page; reads and flushes go by the line. */
#pragma once

#include "tests/sim/board/physical.h"
#include "tests/sim/x86/x86.h"

/* Returns the size of the block within which more such accesses change nothing, or 0 for the whole stretch. */
uint64_t lines_access(unsigned cpu, struct stretch *stretch, uint64_t physical, enum x86_access access);

/* The last access that found its line in another CPU's cache. */
extern struct transfer {
    bool happened;
    bool first; /* no other CPU had read the line */
    unsigned writer;
    uint64_t line;
} last_transfer;
