/*
 * CPUs that run together. QEMU's instruction clock is shared, so only the CPU that holds the baton runs. Each CPU has
 * its own time, its TSC, and the baton goes to the one that is furthest behind: to the guest they all run at once.
 */
#include "tests/model/core/core.h"
#include "tests/model/hv/hv.h"

/* In instructions. A short first turn tells the others at once that a CPU has passed a barrier. */
#define FIRST_TURN   512
#define TURN_GROWTH  16
#define LONGEST_TURN BIT(21)

void world_await_nmi(void);

static struct cpu *volatile holder;
static unsigned busy_aps;

/* The latest time at which a CPU did something that another may be waiting for. */
static uint64_t news_tsc;

bool baton_is_shared(void)
{
    return busy_aps;
}

static void begin_turn(struct cpu *cpu, uint64_t length)
{
    cpu->turn.length = length;
    cpu->turn.began_tsc = cpu->tsc;
    cpu->turn.ends_at = cpu->now + length + (length == FIRST_TURN ? cpu->spin.lap : 0);
}

static void await_baton(const struct cpu *cpu)
{
    while (holder != cpu)
        world_await_nmi();
    __builtin_ia32_pause(); /* QEMU lets the last holder reach its HLT, so that its instructions are not counted here */
}

void baton_arrive(struct cpu *cpu)
{
    cpu->turn.state = CPU_ARRIVED;
    await_baton(cpu);
}

void baton_admit(struct cpu *cpu, struct cpu *ap)
{
    if (busy_aps++ == 0) {
        lines_track(cpu, true);
        begin_turn(cpu, FIRST_TURN);
    }
    lines_track(ap, true);
    ap->busy = true;
    ap->tsc = cpu->tsc;
    ap->spin = (struct spin){0};
    ap->turn = (struct turn){.state = CPU_RUNNING, .due_tsc = ap->tsc};
    begin_turn(ap, FIRST_TURN);
}

void baton_drop(struct cpu *ap)
{
    ap->turn.state = CPU_ABSENT;
    if (!ap->busy)
        return;
    ap->busy = false;
    if (--busy_aps)
        return;
    for (struct cpu *cpu = cpus; cpu < cpus + cpu_count; cpu++) {
        lines_forget(cpu);
        if (cpu->is_boot_cpu)
            lines_track(cpu, false);
    }
}

void baton_announce(struct cpu *cpu, uint64_t tsc)
{
    lines_collect(cpu);
    news_tsc = max_u64(news_tsc, tsc);
    for (struct cpu *other = cpus; other < cpus + cpu_count; other++) {
        if (other->turn.napping) {
            other->turn.has_news = true;
            other->turn.due_tsc = min_u64(other->turn.due_tsc, max_u64(other->tsc, tsc));
        }
    }
}

void baton_nap(struct cpu *cpu, uint64_t ns)
{
    cpu->turn.napping = true;
    cpu->turn.due_tsc = cpu->tsc + ns;
}

void baton_skip_time(struct cpu *cpu, uint64_t ns)
{
    cpu->tsc += ns;
    cpu->now += ns / NS_PER_INSTRUCTION;
    cpu->turn.ends_at += ns / NS_PER_INSTRUCTION;
}

static bool can_run(const struct cpu *cpu)
{
    return cpu->turn.state == CPU_RUNNING || cpu->turn.state == CPU_LEAVING;
}

/* Among equals, `cpu` comes last. The boot CPU can always run. */
static struct cpu *furthest_behind(const struct cpu *cpu)
{
    struct cpu *next = NULL;
    for (unsigned i = 1; i <= cpu_count; i++) {
        struct cpu *other = &cpus[(cpu->index + i) % cpu_count];
        if (can_run(other) && (!next || other->turn.due_tsc < next->turn.due_tsc))
            next = other;
    }
    return next;
}

static void hand_over(struct cpu *next)
{
    clock_aim(next);
    holder = next;
    apic_send_real_nmi(next);
}

_Noreturn void baton_leave(struct cpu *cpu)
{
    baton_announce(cpu, cpu->tsc);
    baton_drop(cpu);
    hand_over(furthest_behind(cpu));
    x86_halt_forever();
}

/* A CPU that was waiting must not see a flag at a time before it was set. */
static void end_nap(struct cpu *cpu)
{
    struct turn *turn = &cpu->turn;
    baton_skip_time(cpu, max_u64(turn->due_tsc, turn->has_news ? news_tsc : 0) - cpu->tsc);
    turn->napping = turn->has_news = false;
    begin_turn(cpu, FIRST_TURN);
}

void baton_schedule(struct cpu *cpu)
{
    struct turn *turn = &cpu->turn;
    if (!busy_aps || (can_run(cpu) && !turn->napping && cpu->now < turn->ends_at))
        return;
    if (!turn->napping) {
        baton_announce(cpu, turn->length == FIRST_TURN ? turn->began_tsc : cpu->tsc);
        turn->due_tsc = cpu->tsc;
        begin_turn(cpu, min_u64(turn->length * TURN_GROWTH, LONGEST_TURN));
    }
    struct cpu *next = furthest_behind(cpu);
    if (next != cpu) {
        hand_over(next);
        await_baton(cpu);
    }
    if (turn->napping)
        end_nap(cpu);
}

uint64_t baton_distance(const struct cpu *cpu)
{
    return busy_aps ? cpu->turn.ends_at - cpu->now : NEVER;
}
