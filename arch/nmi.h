/* Taking records: the NMI handler, and the state that it shares with the driver. */
#pragma once

#include "lib/ibs/event.h"

enum nmi_mode {
    NMI_IGNORE,   /* no unit may interrupt: the handler only counts */
    NMI_TAKE,     /* it takes records and re-arms */
    NMI_TAKE_OP,  /* the same for the op unit alone, by the short path in nmi_entry.asm */
    NMI_STOPPING, /* it counts the NMI as late, and leaves the units alone */
};

struct nmi_unit {
    struct sample *next; /* equal to `end` if the unit is off or its buffer is full */
    struct sample *end;
    uint64_t ctl; /* what re-arms it, but for the random count */
};

/* nmi_entry.asm knows the fields down to `units`. */
struct nmi_state {
    uint32_t mode;
    uint32_t random;
    uint64_t nmis;
    uint64_t idle_run; /* NMIs in a row that brought nothing */
    struct nmi_unit units[UNIT_COUNT];
    uint64_t empty;
    uint64_t late;
    uint64_t drops_left;   /* of records that an erratum spoils; bounded, or they could starve the workload */
    bool held[UNIT_COUNT]; /* nmi_rescue is taking its record, so the handler must not */
    bool storm;            /* there were so many that the handler masked the entry */
};

bool nmi_wants_records(enum ibs_unit unit);

/* The IDT's entry point. */
void nmi_entry(void);

/* What it calls for every case but the short path. */
void nmi_handle(void);

/* Whether this CPU's op records are the ones that the short path reads. */
bool nmi_short_path_fits(const struct ibs_cpu *cpu);

/* Stores each record that is ready and re-arms its unit. Returns whether there was one. */
bool nmi_take_records(void);

/* The same for one unit, outside the handler and while NMIs may come. Returns whether there was a record. */
bool nmi_rescue(enum ibs_unit unit);

/* Clears Val and starts the next period. The op unit starts from a random count unless `count` gives one. */
void nmi_arm(enum ibs_unit unit, uint64_t count);
