#include "lib/checks/tally.h"

void tally_note(struct check_tally *tally, const struct check_result *result, unsigned cpu, uint64_t seed)
{
    tally->by_cpu[cpu] = (uint8_t)max_u64(tally->by_cpu[cpu], result->status);
    if (result->status > tally->worst.status) {
        tally->worst = *result;
        tally->cpu = cpu;
        tally->seed = seed;
    }
    tally->runs += result->status != STATUS_SKIP;
    tally->bad_runs += result->status > STATUS_PASS;
}

struct cpu_set tally_cpus(const struct check_tally *tally, const struct board *board, enum status least,
                          enum status most)
{
    struct cpu_set cpus = {0};
    for (unsigned cpu = 0; cpu < board->cpu_count; cpu++) {
        if (tally->by_cpu[cpu] >= least && tally->by_cpu[cpu] <= most) {
            cpu_set_add(&cpus, cpu);
        }
    }
    return cpus;
}
