/* `chase`: the buffer has a link at every stride, and the links form one cycle in a scattered order. */
#include "lib/workload/type.h"

/* A congruential generator with these has a full period modulo any power of two. */
#define ORDER_MULTIPLIER UINT64_C(6364136223846793005)
#define ORDER_INCREMENT  UINT64_C(1442695040888963407)

static const struct workload_variant variant = {"chase", "chase_links", WORD_BYTES, VARIANT_USUAL};

static uint64_t link_count(const struct workload_run *run)
{
    return run->workload.bytes / run->workload.stride;
}

/* Skipping the numbers that are too large leaves one cycle through the rest. */
static uint64_t next_link(uint64_t link, uint64_t count)
{
    uint64_t mask = UINT64_MAX >> __builtin_clzll(count - 1);
    do {
        link = (link * ORDER_MULTIPLIER + ORDER_INCREMENT) & mask;
    } while (link >= count);
    return link;
}

static bool prepare_chase(struct workload_run *run, const struct cpu_ops *cpu)
{
    (void)cpu;
    uint64_t count = link_count(run);
    uint64_t stride = run->workload.stride;
    uint64_t end = min_u64(count, run->prepared + PIECE_WORDS);
    for (uint64_t link = run->prepared; link < end; link++) {
        *(uint64_t *)(void *)(run->base + link * stride) = next_link(link, count) * stride;
    }
    run->prepared = end;
    return end == count;
}

static void advance_chase(struct workload_run *run, const struct cpu_ops *cpu, uint64_t position, uint64_t count)
{
    (void)position;
    run->state = run_kernel(run, cpu, 0, count, run->state);
}

static bool verify_chase(struct workload_run *run, struct outcome *outcome)
{
    uint64_t count = link_count(run);
    uint64_t followed = run->iterations * ACCESSES_PER_ITERATION % count;
    for (uint64_t end = min_u64(followed, run->verified + PIECE_WORDS); run->verified < end; run->verified++) {
        run->expected = next_link(run->expected, count);
    }
    return run->verified == followed &&
           run_compare(run, "the last link", run->state, run->expected * run->workload.stride, outcome);
}

const struct workload_type chase_workload = {
    .name = "chase",
    .summary = "a pointer chase in scattered order: each load waits for the last",
    .parameters = PARAMETERS_FROM(PARAMETER_SIZE),
    .variants = &variant,
    .variant_count = 1,
    .default_stride = CACHE_LINE_BYTES,
    .pass_iterations = UINT64_MAX,
    .prepare = prepare_chase,
    .advance = advance_chase,
    .verify = verify_chase,
};
