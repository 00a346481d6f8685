/*
 * Trials in which a sleep or a change of P-state comes upon the units. If any does harm, the same trials run again
 * without it, and only the harm that it has added is a failure.
 */
#pragma once

#include "lib/checks/sampling.h"

struct disturbance {
    const char *name; /* as in "after a halt" */
    bool changes_pstate;
    struct sleep sleep; /* unless it does */

    /* The rest begins as zero. */
    bool left_out;         /* these are the trials without it */
    unsigned requests;     /* for the slowest and the fastest P-state in turn */
    unsigned changes;      /* that the status register has shown */
    uint64_t waited_ops;   /* for all requests */
    uint64_t waited_ticks; /* in the trials at hand */
};

enum harm {
    HARM_RECORD,
    HARM_VAL,
    HARM_SETTINGS,
    HARM_COUNT,
    HARM_STALL,
    HARM_EMPTY_NMI,
    HARM_NO_RECORD,
    HARM_KINDS,
};

struct harms {
    unsigned trials;
    uint64_t counts[HARM_KINDS];
    struct harm_example {
        const char *where; /* a register or a unit */
        uint64_t before, after;
    } examples[HARM_KINDS];
};

void harms_add(struct harms *harms, enum harm harm, uint64_t count, struct harm_example example);

/* Both kinds of trial, on every unit. */
void disturbance_try(struct check *check, struct disturbance *disturbance);

/* Writes the MSR, unless it is 0, and disturbs at once. Returns how many of the prepared program's instructions ran. */
uint64_t disturb(struct check *check, struct disturbance *disturbance, uint32_t msr, uint64_t value);

/* False once long sleeps or slow changes of P-state have used up the time of the trials at hand. */
bool disturbance_has_time(const struct check *check, const struct disturbance *disturbance);

/* Asks for the P-state, and runs the prepared program until it has come or is overdue. Returns the instructions. */
uint64_t pstate_enter(struct check *check, unsigned number);

/* The units that the CPU has, less any that has failed a stage. */
unsigned working_units(const struct check *check);

/* Whether its count can be read and written. */
static inline bool unit_has_count(const struct check *check, enum ibs_unit unit)
{
    return units[unit].count && check_has(check, units[unit].count_cap);
}

/* trials_held.c: some units hold a record while the others count, and the registers are compared. */
void trials_held(struct check *check, struct disturbance *disturbance, struct harms *harms);

/* trials_running.c: the unit's period ends on the way in, or soon after, and the oracle judges what follows. */
void trials_running(struct check *check, struct disturbance *disturbance, enum ibs_unit unit, struct harms *harms);
