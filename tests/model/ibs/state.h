/* What the IBS units, and the core that they watch, keep for one hardware thread. */
#pragma once

#include "tests/model/ibs/registers.h"

enum unit_id {
    UNIT_FETCH,
    UNIT_OP,
    UNIT_COUNT
};

struct unit {
    uint64_t position;                /* the counter, in 1/COUNT_SCALE counts */
    uint64_t written_ctl;             /* what software asked for, whatever a defect made of it */
    uint64_t written_ctl2;            /* likewise */
    uint64_t sticky_ctl, sticky_ctl2; /* the last values that turned a filter on */
    uint64_t fused_rip;               /* of the compare that handed its tag on to a branch */
    bool stalled;                     /* a defect has stopped the counter */
    bool lingering;                   /* an item was tagged just as En was cleared */
    bool must_wrap;                   /* the counter was not reloaded, so it is already past the period */
    bool unread;                      /* software has not yet looked at the sample */
};

struct ibs {
    uint64_t regs[IBS_REG_COUNT];
    struct unit units[UNIT_COUNT];
};

/* What stays with a thread even where a defect shares its IBS registers. All zeros is the state at reset. */
struct thread {
    uint64_t cycle_rate;
};
