/* Does one thing on each CPU that -C names, and reports the CPUs in groups that agree. */
#pragma once

#include "lib/machine.h"

/* `agreed` is CAUSE_SIZE bytes, empty at first: what to say of this CPU if it passes. */
typedef void cpu_task(void *context, unsigned cpu, char *agreed, struct outcome *outcome);

struct survey {
    unsigned asked;
    unsigned passed;
};

/* One CPU's failure does not stop the others; Esc does. The cause names the first CPU with the worst verdict. */
struct survey survey_cpus(const struct machine *machine, const char *cpus, cpu_task *task, void *context,
                          const struct out *out, struct outcome *outcome);

/* ERROR, and false, once Esc has been pressed. */
bool still_wanted(const struct machine *machine, struct outcome *outcome);
