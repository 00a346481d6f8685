/* What the IBS driver keeps for one CPU. Its parts (driver.c, nmi.c, fixed.c, units.c and lvt.c) share nothing else. */
#pragma once

#include "lib/machine.h"

enum nmi_mode {
    NMI_IGNORE,   /* no unit may interrupt: the handler only counts */
    NMI_TAKE,     /* it takes records and re-arms */
    NMI_TAKE_OP,  /* the same for the op unit alone, by the short path in nmi_entry.asm */
    NMI_STOPPING, /* it counts the NMI as late, and leaves the units alone */
};

struct nmi_unit {
    struct sample *next; /* equal to `end` if the unit is off or its buffer is full */
    struct sample *end;
    uint64_t ctl;                    /* what re-arms it, but for the random count */
    uint64_t ctl2;                   /* its filters */
    uint32_t msrs[SAMPLE_REGISTERS]; /* of a record, by slot; 0 for one that the CPU lacks */
    bool held;                       /* nmi_rescue is taking its record, so the handler must not */
};

/* nmi_entry.asm knows the fields down to the op unit's `ctl`. */
struct nmi_state {
    uint32_t mode;
    uint32_t random;
    uint64_t nmis;
    uint64_t idle_run; /* NMIs in a row that brought nothing */
    struct nmi_unit units[UNIT_COUNT];
    uint64_t empty;
    uint64_t late;
    uint64_t drops_left; /* of records that an erratum spoils; bounded, or they could starve the workload */
    bool owed;           /* a record was taken ahead of its own NMI, which may then find none */
    bool storm;          /* there were so many that the handler masked the entries */
};

/* The control registers as they were found. A step begins with all zero. */
struct units_state {
    unsigned used; /* a bit for each unit that this step has touched */
    uint64_t ctl[UNIT_COUNT];
    uint64_t ctl2[UNIT_COUNT];
};

/* A step begins with all zero. */
struct lvt_state {
    struct bypass bypass;
    bool surveyed;
    const char *obstacle;     /* to assigning the offset on Family 10h, or NULL */
    unsigned usable, written; /* a bit for each unit */
    struct ibs_route routes[UNIT_COUNT];
};

struct driver_state {
    volatile struct nmi_state nmi; /* first, for nmi_entry.asm */
    const struct ibs_cpu *cpu;
    struct units_state units;
    struct lvt_state lvt;
    struct capture *capture; /* between start and stop */
    unsigned started;        /* the units of that capture */
    unsigned pending;        /* those that may have taken a sample under the mask */
    bool may_run;            /* a unit may be enabled */
    bool stuck;              /* a unit would not stop */

    /* Undocumented bits that the user has set, and that the driver's own writes keep. They outlast the step. */
    uint64_t named_ctl[UNIT_COUNT];
    uint64_t named_ctl2[UNIT_COUNT];
};

/* That of the CPU which calls it. Safe in an NMI. */
struct driver_state *this_driver(void);
