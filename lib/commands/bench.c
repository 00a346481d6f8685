#include "lib/commands/bench.h"

#include "lib/commands/each_cpu.h"
#include "lib/run/capture.h"

#define PERIODS_OF_WORK 128U
#define ROUNDS          3U /* the fastest counts: an SMI only ever adds time */
#define LOOP_OTHER_OPS  2U /* the count and the branch, which run beside the chain */

/* Room for the samples that short periods add by their random start, and no more: a full buffer shows a storm. */
#define SAMPLES_MAX_PER_ROUND (4 * (size_t)PERIODS_OF_WORK)

/* No working unit takes fewer samples than this share of ops / period. */
#define YIELD_PERCENT_MIN 70U

static const uint32_t periods[] = {262144, 65536, 16384, 4096, 1024, 256, OP_PERIOD_MIN};

struct bench {
    struct invocation *run;
    const struct program *kernel;
    struct sample *samples;
};

struct timing {
    const struct bench *bench;
    uint32_t period;
    struct call call;
    uint64_t plain_ticks;
    uint64_t sampled_ticks;
    size_t samples; /* of the fastest round */
    bool lost;
    struct outcome outcome;
};

static uint64_t time_call(const struct cpu_ops *cpu, const struct call *call)
{
    uint64_t start = cpu->ticks();
    cpu->call(call);
    return cpu->ticks() - start;
}

static bool run_round(const struct cpu_ops *cpu, struct timing *timing)
{
    timing->plain_ticks = min_u64(timing->plain_ticks, time_call(cpu, &timing->call));

    struct plan plan = {.seed = timing->bench->run->command->seed};
    plan.events[UNIT_OP] = (struct ibs_event){.period = timing->period, .cnt_ctl = cpu_has(&cpu->ibs, CAP_OP_CNT)};
    struct capture capture = {.units[UNIT_OP] = {.samples = timing->bench->samples, .capacity = SAMPLES_MAX_PER_ROUND}};
    if (!cpu->start(&plan, &capture, &timing->outcome)) {
        return false;
    }
    cpu->count();
    size_t before = capture.units[UNIT_OP].count;
    uint64_t ticks = time_call(cpu, &timing->call);
    cpu->count();
    if (ticks < timing->sampled_ticks) {
        timing->sampled_ticks = ticks;
        timing->samples = capture.units[UNIT_OP].count - before;
    }
    bool storm = capture_full(&capture);
    cpu->rescue();
    timing->lost |= storm || capture.lost;
    return cpu->stop(&timing->outcome);
}

static void run_rounds(const struct cpu_ops *cpu, void *context)
{
    for (unsigned round = 0; round < ROUNDS && run_round(cpu, context); round++) {
    }
}

/* Prints the timing, and returns its samples per second, or 0 if any were lost. */
static uint64_t report(const struct timing *timing, unsigned cpu)
{
    const struct bench *bench = timing->bench;
    uint64_t ops = timing->call.iterations * bench->kernel->ops_per_iteration;
    uint64_t chain_cycles = ops - timing->call.iterations * LOOP_OTHER_OPS;
    uint64_t plain = max_u64(timing->plain_ticks, 1);
    uint64_t sampled = max_u64(timing->sampled_ticks, plain);

    /* The chain's known length turns TSC ticks into core cycles. */
    uint64_t cycles = (sampled - plain) * chain_cycles / plain / max_u64(timing->samples, 1);
    uint64_t slowdown = sampled * PERCENT / plain;
    uint64_t rate = timing->samples * bench->run->machine->ticks_per_second / sampled;
    bool whole = !timing->lost && timing->samples * PERCENT >= ops / timing->period * YIELD_PERCENT_MIN;

    out_printf(bench->run->out, "cost: %4u %7u %8zu %14lu %6lu.%02lux %10lu %s\n", cpu, timing->period, timing->samples,
               cycles, slowdown / PERCENT, slowdown % PERCENT, rate, whole ? "no" : "yes");
    return whole ? rate : 0;
}

static void bench_cpu(struct cpu_turn *turn, void *context)
{
    const struct bench *bench = context;
    struct outcome *outcome = &turn->outcome;
    uint64_t best_rate = 0;
    uint32_t best_period = 0;
    out_text(bench->run->out, "cost:  cpu  period  samples  cycles/sample   slowdown  samples/s lost\n");
    for (size_t i = 0; i < COUNT_OF(periods); i++) {
        uint64_t ops = (uint64_t)periods[i] * PERIODS_OF_WORK;
        struct timing timing = {
            .bench = bench,
            .period = periods[i],
            .call = {.entry = (uintptr_t)bench->kernel->entry,
                     .iterations = ops / bench->kernel->ops_per_iteration,
                     .value = 1},
            .plain_ticks = UINT64_MAX,
            .sampled_ticks = UINT64_MAX,
        };
        if (!still_wanted(bench->run->machine, outcome) || !turn_step(turn, run_rounds, &timing) ||
            timing.outcome.verdict != VERDICT_PASS) {
            outcome_merge(outcome, &timing.outcome);
            return;
        }
        uint64_t rate = report(&timing, turn->cpu);
        best_period = rate > best_rate ? periods[i] : best_period;
        best_rate = max_u64(best_rate, rate);
    }
    cpu_set_add(&bench->run->overview->covered, turn->cpu);
    if (!best_rate) {
        outcome_set(outcome, VERDICT_FAIL, "samples were lost at every period. `check --only setup` finds the cause");
        return;
    }
    out_printf(bench->run->out, "rate: cpu %u, %lu samples/s with nothing lost, at period %u\n", turn->cpu, best_rate,
               best_period);
    text_format(turn->agreed, sizeof turn->agreed, "fastest at period %u", best_period);
}

void bench_run(struct invocation *run)
{
    const struct machine *machine = run->machine;
    struct bench bench = {
        run, program_find(&machine->kernels, "add_chain"),
        machine->allocate(SAMPLES_MAX_PER_ROUND * sizeof(struct sample), "the samples", &run->outcome)};
    struct dispatch dispatch = {.machine = machine, .out = run->out, .prefix = "progress: ", .chosen = run->cpus};
    if (bench.samples && dispatch_open(&dispatch, &run->outcome)) {
        each_cpu(run, &dispatch, bench_cpu, &bench);
    }
    dispatch_close(&dispatch);
    machine->release(bench.samples);
}
