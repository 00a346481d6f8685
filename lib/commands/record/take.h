/* One CPU's part of a recording: the workload, sampled over as many short visits as it needs. */
#pragma once

#include "lib/sampler.h"
#include "lib/workload/workload.h"

struct take {
    const struct machine *machine;
    const struct out *out; /* for progress */
    unsigned cpu;
    struct ibs_cpu ibs; /* of that CPU */
    struct plan plan;
    struct capture capture;
    struct workload_run *run;
    uint64_t done_ops;
    uint64_t work_ticks; /* spent in the workload, with the NMIs that came meanwhile */
};

/* Each returns false, with the cause, if it could not finish. */
bool take_prepare(struct take *take, struct outcome *outcome);

/* Ends when the capture is full, or a budget of work is spent, or a unit has long given nothing. */
bool take_sample(struct take *take, struct outcome *outcome);

bool take_verify(struct take *take, struct outcome *outcome);
