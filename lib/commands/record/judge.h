/* Whether a recording can work, and whether it did. These only look at what they are given. */
#pragma once

#include "lib/commands/record/take.h"

/* ERROR, saying why, if nothing that the workload does could pass the event's filters. */
bool judge_satisfiable(const struct ibs_event *event, const struct workload_run *run, struct outcome *outcome);

/* A record that speaks against the hardware. */
struct offender {
    enum ibs_unit unit;
    const struct sample *sample; /* NULL if there is none */
};

/* FAIL if a record breaks its filter or, for `stream`, misdescribes a store; or if an NMI was lost. */
struct offender judge_records(const struct take *take, struct outcome *outcome);

/* For `stream` with all its op records: whether its stores are among them. */
void judge_stores_seen(const struct take *take, struct outcome *outcome);

/* Says why a unit gave too few records. A filtered one needs `control`, the same work sampled with no filter. */
void judge_shortfall(const struct take *take, enum ibs_unit unit, const struct take *control, struct outcome *outcome);

/* The workload's instruction that an op record points to, or NULL. */
const struct insn *take_site(const struct take *take, const struct sample *sample);

/* By StrmSt where the CPU has it, otherwise by the instruction. */
bool take_is_streaming(const struct take *take, const struct sample *sample);
