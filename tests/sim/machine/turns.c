/*
 * Rounds have two halves. In the first, each CPU that has work runs for a quantum. In the second, each that waits looks
 * again, at the time of the slowest. So a waiter never goes on before the CPU that it waited for.
 */
#include "tests/sim/machine/turns.h"

#include "tests/sim/board/physical.h"
#include "tests/sim/machine/costs.h"
#include "tests/sim/model/model.h"

#include <ucontext.h>

#define STACK_BYTES   (128 * KIB)
#define QUANTUM_NS    (500 * MICROSECOND)
#define LEAST_WAIT_NS 100
#define MOST_WAIT_NS  (100 * MILLISECOND)
#define TIMEOUT_NS    (STEP_TIMEOUT_SECONDS * SECOND)

enum activity {
    WORKING,
    WAITING,
    FINISHED
};

static struct coroutine {
    ucontext_t context;
    uint8_t *stack;
    enum activity activity;
    enum turns_end end;
    uint64_t ns, deadline_ns;
} coroutines[BOARD_CPUS_MAX];

static ucontext_t scheduler;
static void (*step_function)(void);
static unsigned running, unfinished;
static uint64_t turn_began_ns;

unsigned turns_cpu(void)
{
    return running;
}

static void give_way(enum activity activity)
{
    coroutines[running].activity = activity;
    swapcontext(&coroutines[running].context, &scheduler);
}

void turns_leave(enum turns_end end)
{
    coroutines[running].end = end;
    board_ns = end == TURNS_HUNG ? max_u64(board_ns, coroutines[running].deadline_ns) : board_ns;
    unfinished--;
    give_way(FINISHED);
    __builtin_unreachable();
}

void turns_pause(void)
{
    give_way(WAITING);
    if (board_ns > coroutines[running].deadline_ns) {
        turns_leave(TURNS_HUNG);
    }
}

uint64_t turns_work(void)
{
    if (unfinished > 1 && (coroutines[running].activity == WAITING || board_ns - turn_began_ns > QUANTUM_NS)) {
        give_way(WORKING);
    }
    coroutines[running].activity = WORKING;
    return coroutines[running].deadline_ns;
}

void turns_show_life(void)
{
    coroutines[running].deadline_ns = board_ns + TIMEOUT_NS;
}

static void enter(void)
{
    step_function();
    turns_leave(TURNS_RETURNED);
}

static __attribute__((noinline)) void prepare(struct coroutine *coroutine)
{
    struct stretch *stack = coroutine->stack ? NULL : physical_add_to_pool(STACK_BYTES);
    if (stack) {
        coroutine->stack = stack->host;
        getcontext(&coroutine->context);
    } else if (!coroutine->stack) {
        give_up("the pool has no room for a stack");
    }
    coroutine->context.uc_stack = (stack_t){.ss_sp = coroutine->stack, .ss_size = STACK_BYTES};
    makecontext(&coroutine->context, enter, 0);
    coroutine->activity = WORKING;
    coroutine->ns = board_ns;
    coroutine->deadline_ns = board_ns + TIMEOUT_NS;
}

/* Returns the latest time of those that ran, or 0 if there were none. One that has hung holds up nobody. */
static uint64_t run_half(const struct cpu_set *cpus, enum activity activity, uint64_t earliest_ns)
{
    uint64_t latest_ns = 0;
    FOR_EACH_CPU (cpu, cpus) {
        struct coroutine *coroutine = &coroutines[cpu];
        if (coroutine->activity == activity) {
            running = cpu;
            model_select(cpu);
            turn_began_ns = board_ns = max_u64(coroutine->ns, earliest_ns);
            swapcontext(&scheduler, &coroutine->context);
            coroutine->ns = board_ns;
            bool hung = coroutine->activity == FINISHED && coroutine->end == TURNS_HUNG;
            latest_ns = max_u64(latest_ns, hung ? turn_began_ns : board_ns);
        }
    }
    return latest_ns;
}

void turns_run(const struct cpu_set *cpus, void (*function)(void), enum turns_end *ends)
{
    step_function = function;
    FOR_EACH_CPU (cpu, cpus) {
        prepare(&coroutines[cpu]);
        unfinished++;
    }
    uint64_t latest_ns = board_ns, wait_ns = 0;
    while (unfinished) {
        uint64_t worked_until_ns = run_half(cpus, WORKING, 0);
        wait_ns = worked_until_ns ? LEAST_WAIT_NS : min_u64(2 * wait_ns, MOST_WAIT_NS);
        latest_ns = max_u64(latest_ns, worked_until_ns);
        latest_ns = max_u64(latest_ns, run_half(cpus, WAITING, latest_ns + wait_ns));
    }
    FOR_EACH_CPU (cpu, cpus) {
        ends[cpu] = coroutines[cpu].end;
        latest_ns = max_u64(latest_ns, coroutines[cpu].ns);
    }
    running = 0;
    model_select(0);
    board_ns = latest_ns;
}
