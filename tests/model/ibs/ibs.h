/* The two IBS units. A tag goes from the counter (unit.c) to a sample (op.c, fetch.c), past filter.c and spoil.c. */
#pragma once

#include "tests/model/core/history.h"

/* Where the two units keep the things that both have. */
struct unit_layout {
    const char *name;
    enum ibs_register ctl, ctl2, address;
    uint64_t enable, valid, count;
    uint64_t l3_miss_only, drop_low, drop_high;
    uint32_t data_registers; /* a bit for each */
};

extern const struct unit_layout layouts[UNIT_COUNT];

struct sample {
    enum unit_id unit;
    const struct retired *op;
    uint64_t regs[IBS_REG_COUNT]; /* they begin as the last sample left them */

    /* What the filters judge. */
    bool streaming, l3_miss, address_known;
    uint64_t latency;
};

/* msr.c */

void ibs_reset(struct cpu *cpu);

/* Returns false for #GP. */
bool ibs_access_msr(struct cpu *cpu, enum ibs_register reg, bool write, uint64_t *value);

/* control.c */

void control_write(struct cpu *cpu, enum unit_id unit, uint64_t value);
void control_write_ctl2(struct cpu *cpu, enum unit_id unit, uint64_t value);
uint64_t control_read(const struct cpu *cpu, enum unit_id unit);
uint64_t control_period(enum unit_id unit, uint64_t ctl);

/* unit.c */

bool unit_is_enabled(const struct cpu *cpu, enum unit_id unit);
bool unit_is_counting(const struct cpu *cpu, enum unit_id unit);
void units_count(struct cpu *cpu, uint64_t instructions);

/* Instructions until the unit tags one: 0 for the next, or NEVER. */
uint64_t unit_distance(const struct cpu *cpu, enum unit_id unit);
void unit_complete_tag(struct cpu *cpu, enum unit_id unit, const struct retired *op);

/* op.c, op_memory.c and fetch.c fill in what a healthy unit would. */

void op_describe(const struct cpu *cpu, struct sample *sample);
void op_describe_memory(const struct cpu *cpu, struct sample *sample);
void fetch_describe(const struct cpu *cpu, struct sample *sample);

/* invented.c: the figures that a document does not give */

uint64_t invent_miss_cycles(const struct cpu *cpu, enum level level, enum distance distance);
uint64_t invent_refill_cycles(enum level tlb);

/* A count of cycles, as a 16-bit field holds it. */
uint64_t latency_field(const struct cpu *cpu, uint64_t cycles, uint64_t field);
uint64_t physical_as_reported(const struct cpu *cpu, uint64_t physical);

/* For `vary`: any memory op at all, whatever ran. */
void invent_memory_op(const struct cpu *cpu, struct sample *sample);

/* filter.c */

/* A defect may also stall the unit, or interrupt. */
bool filter_keeps(struct cpu *cpu, const struct sample *sample);

/* errata.c and spoil.c */

void errata_apply(const struct cpu *cpu, struct sample *sample);
void spoil_sample(struct cpu *cpu, struct sample *sample);
