/* The extended LVT entry through which IBS interrupts the current CPU: finding, using and restoring it. */
#pragma once

#include "lib/ibs/cpu.h"
#include "lib/ibs/route.h"

/* A step begins with all zero. */
struct lvt_state {
    bool surveyed;
    const char *obstacle; /* to assigning the offset on Family 10h, or NULL */
    bool usable;
    bool written;
    struct ibs_route route;
};

/* See cpu_ops.route. Without IBS it reads only the APIC's mode. */
bool lvt_route(struct ibs_route *route, struct outcome *outcome);

/* These do nothing unless lvt_route has found the entry usable. Safe in an NMI. */
uint32_t lvt_read(void);
void lvt_write(uint32_t value);

/* Whether this step has written the entry, and not yet restored it. */
bool lvt_is_taken(void);

/* Puts back what was found; but masked, if `keep_masked`. */
void lvt_restore(bool keep_masked);
