#include "lib/report/overview.h"

#include "lib/base/text.h"

struct group_overview *overview_group(struct overview *overview, const char *name)
{
    for (unsigned i = 0; i < overview->group_count; i++) {
        if (text_equal(overview->groups[i].name, name)) {
            return &overview->groups[i];
        }
    }
    if (overview->group_count == OVERVIEW_GROUPS_MAX) {
        struct group_overview *last = &overview->groups[OVERVIEW_GROUPS_MAX - 1];
        last->name = "others";
        return last;
    }
    overview->groups[overview->group_count].name = name;
    return &overview->groups[overview->group_count++];
}

void overview_add_failure(struct overview *overview, const char *id, const struct cpu_set *cpus)
{
    size_t held = min_u64(overview->failure_count, OVERVIEW_FAILURES_MAX);
    size_t at = 0;
    while (at < held && !text_equal(overview->failures[at].id, id)) {
        at++;
    }
    overview->failure_count += at == held;
    if (at < OVERVIEW_FAILURES_MAX) {
        overview->failures[at].id = id;
        FOR_EACH_CPU (cpu, cpus) {
            cpu_set_add(&overview->failures[at].cpus, cpu);
        }
    }
}
