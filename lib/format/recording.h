/* What a saved recording says of itself, in every format. */
#pragma once

#include "lib/base/symbols.h"
#include "lib/ibs/event.h"

struct recording {
    struct ibs_cpu cpu;
    char vendor[VENDOR_SIZE];
    char brand[BRAND_SIZE];
    bool virtual_machine;
    char hypervisor[VENDOR_SIZE];
    struct ibs_event events[UNIT_COUNT]; /* by unit; one with period 0 was not used */
    unsigned cpu_count;                  /* of the board */
    uint64_t ticks_per_second;
    struct image image;
    const char *command;
};
