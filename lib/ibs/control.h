/* From an event to the values of the control registers, and which registers a CPU has. */
#pragma once

#include "lib/ibs/event.h"

struct ibs_register {
    uint32_t msr;
    const char *name;
    uint32_t unit_cap; /* needed */
    uint32_t any_cap;  /* one of these is needed too, unless 0 */
};

/* In address order. */
extern const struct ibs_register ibs_registers[];
extern const size_t ibs_register_count;

/* NULL if `msr` is not an IBS register. */
const struct ibs_register *ibs_register_find(uint32_t msr);

bool cpu_has_msr(const struct ibs_cpu *cpu, uint32_t msr);

/* What the two units have in common, at different places. */
struct unit_layout {
    uint32_t ctl_msr;
    uint32_t ctl2_msr;
    uint64_t enable;
    uint64_t valid;
    uint64_t count;
    uint64_t settings; /* the bits that software chooses, but for En and the count */
};

extern const struct unit_layout unit_layouts[UNIT_COUNT];

/* The bits of the unit's CTL that ask for `period`. */
uint64_t control_period_bits(enum ibs_unit unit, uint32_t period);

/* The period that a value of the unit's CTL asks for. */
uint32_t control_period(enum ibs_unit unit, uint64_t ctl);

/* CTL with En set and a count of 0. */
uint64_t control_ctl(const struct ibs_cpu *cpu, const struct ibs_event *event);

/* CTL2 with the filters and without Dis. */
uint64_t control_ctl2(const struct ibs_event *event);
