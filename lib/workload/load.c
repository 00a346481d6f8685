/*
 * `load`. Its default stride is a page, so that prefetchers do not turn loads from memory into cache hits. Each pass
 * starts a cache line further on, so that the whole buffer has to fit in a cache, and not one line of each page.
 */
#include "lib/workload/type.h"

#define DEFAULT_STRIDE (4 * KIB)

static const struct workload_variant variant = {"load", "load_sum", WORD_BYTES, VARIANT_USUAL};

/* After so many passes, the walk repeats. */
static uint64_t passes_per_lap(const struct workload_run *run)
{
    return max_u64(run->workload.stride / CACHE_LINE_BYTES, 1);
}

static uint64_t offset_of(const struct workload_run *run, uint64_t iteration)
{
    uint64_t pass = iteration / run->pass_iterations;
    return pass % passes_per_lap(run) * CACHE_LINE_BYTES + iteration % run->pass_iterations * run_iteration_bytes(run);
}

static void advance_loads(struct workload_run *run, const struct cpu_ops *cpu, uint64_t position, uint64_t count)
{
    (void)position;
    run->state = run_kernel(run, cpu, offset_of(run, run->iterations), count, run->state);
}

/* Works the sum out from the pattern, not from memory, and goes through one lap however many were run. */
static bool verify_loads(struct workload_run *run, struct outcome *outcome)
{
    uint64_t lap = run->pass_iterations * passes_per_lap(run);
    uint64_t distinct = min_u64(run->iterations, lap);
    uint64_t end = min_u64(distinct, run->verified + PIECE_WORDS / ACCESSES_PER_ITERATION);
    for (; run->verified < end; run->verified++) {
        uint64_t repeats = run->iterations / lap + (run->verified < run->iterations % lap);
        uint64_t offset = offset_of(run, run->verified);
        for (uint64_t i = 0; i < ACCESSES_PER_ITERATION; i++) {
            run->expected += repeats * run_filled_word(run, offset + i * run->workload.stride);
        }
    }
    return end == distinct && run_compare(run, "the sum of its loads", run->state, run->expected, outcome);
}

const struct workload_type load_workload = {
    .name = "load",
    .summary = "independent 8-byte loads, by default a page apart",
    .parameters = PARAMETERS_FROM(PARAMETER_SIZE),
    .variants = &variant,
    .variant_count = 1,
    .default_stride = DEFAULT_STRIDE,
    .prepare = run_fill,
    .advance = advance_loads,
    .verify = verify_loads,
};
