#include "lib/run/share.h"

/* As in arch/kernels/share.asm. */
#define LINES_PER_ITERATION 4U
#define OPS_PER_ITERATION   14U

void share_begin(struct share *share, uint64_t ticks_per_second)
{
    *share = (struct share){.turn = {.parties = 2, .ticks_per_second = ticks_per_second}};
}

struct call share_call(uint64_t entry, uint64_t base, uint64_t bytes)
{
    return (struct call){entry, base, bytes / CACHE_LINE_BYTES / LINES_PER_ITERATION, bytes - CACHE_LINE_BYTES, base};
}

bool share_write(struct share *share, const struct cpu_ops *cpu, const struct call *writes)
{
    while (barrier_wait(&share->turn, cpu)) {
        if (share->over) {
            return true;
        }
        cpu->call(writes);
        barrier_wait(&share->turn, cpu);
    }
    return false;
}

static uint64_t take_turn(const struct cpu_ops *cpu, void *context, uint64_t ops)
{
    struct share *share = context;
    (void)ops;
    bool asked = barrier_wait(&share->turn, cpu);
    if (!asked || !barrier_wait(&share->turn, cpu)) {
        return 0;
    }
    cpu->call(&share->visit);
    return share->visit.iterations * OPS_PER_ITERATION;
}

struct work share_work(struct share *share, struct call visit)
{
    share->visit = visit;
    return (struct work){take_turn, share};
}

bool share_end(struct share *share, const struct cpu_ops *cpu)
{
    share->over = true;
    return barrier_wait(&share->turn, cpu);
}
