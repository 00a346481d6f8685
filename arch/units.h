/* The control registers of the current CPU's IBS units: saving, proving, halting and restoring them. */
#pragma once

#include "lib/ibs/event.h"

/* Linux and FreeBSD allow 50 us for an NMI that is already on its way. That is no specification, so double it. */
#define LATE_NMI_US 100U

/* What units_save found. A step begins with all zero. */
struct units_state {
    bool saved;
    uint64_t ctl[UNIT_COUNT];
    uint64_t ctl2[UNIT_COUNT];
};

/* 0 for a register that this CPU does not have. Safe in an NMI. */
uint64_t units_read(uint32_t msr);

/* Call it before the first write to an IBS register. */
void units_save(void);

/* The CTL register of a unit that is enabled or holds a record, or 0. */
uint32_t units_busy(void);

/* Writes the event's settings, with En clear. FAIL if a register of its unit faults or drops the write. */
bool units_prepare(const struct ibs_event *event, struct outcome *outcome);

/* Clears one unit's CTL, and waits for nothing. Safe in an NMI. */
void units_disable(enum ibs_unit unit);

/* Stops both units and waits until they are quiet. FAIL if they never are. */
bool units_halt(struct outcome *outcome);

/*
 * Puts back what units_save found, but never En or Val: nothing would be there to take the NMI. With `keep_dis`, a Dis
 * bit stays set, as it may be all that holds a unit which would not stop.
 */
void units_restore(bool keep_dis);
