/* What the IBS driver keeps for one CPU. */
#pragma once

#include "arch/lvt.h"
#include "arch/nmi.h"
#include "arch/units.h"

struct driver_state {
    volatile struct nmi_state nmi; /* first, for nmi_entry.asm */
    const struct ibs_cpu *cpu;
    struct units_state units;
    struct lvt_state lvt;
    struct capture *capture; /* between start and stop */
    bool may_run;            /* a unit may be enabled */
    bool stuck;              /* a unit would not stop */

    /* Undocumented bits that the user has set, and that the driver's own writes keep. They outlast the step. */
    uint64_t named_op_ctl;
    uint64_t named_ctl2[UNIT_COUNT];
};

/* That of the CPU which calls it. Safe in an NMI. */
struct driver_state *this_driver(void);
