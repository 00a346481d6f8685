/* One window of sampling: start, repeat some work until the buffers are full or a budget ends, stop. */
#pragma once

#include "lib/machine.h"

/* Does a short piece of work, of about `ops` instructions, and returns how many it ran. */
typedef uint64_t old_work_step(const struct cpu_ops *cpu, void *context, uint64_t ops);

struct sampler_window {
    old_work_step *step;
    void *context;
    uint64_t budget_ops;
    uint64_t deadline_ticks; /* ends the window early, to let the boot CPU look up; 0 for none */
    uint64_t done_ops;       /* old_sampler_run adds to this, and the budget bounds the sum */
};

bool old_capture_full(const struct capture *capture);

/* Call it inside a visit. False, with the cause, if the units would not start or stop. Too few records is no error. */
bool old_sampler_run(const struct cpu_ops *cpu, const struct plan *plan, struct capture *capture,
                     struct sampler_window *window, struct outcome *outcome);

/* A old_work_step whose context is a struct kernel_job. It repeats the job as it is, however long that takes. */
uint64_t step_job(const struct cpu_ops *cpu, void *job, uint64_t ops);
