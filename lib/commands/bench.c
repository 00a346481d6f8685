#include "lib/commands/bench.h"

#include "lib/sampler.h"

#define PERIODS_OF_WORK 128U
#define ROUNDS          3U /* the fastest counts: an SMI only ever adds time */
#define LOOP_OTHER_OPS  2U /* the count and the branch, which run beside the chain */

/* Room for the samples that short periods add by their random start, and no more: a full buffer shows a storm. */
#define SAMPLES_MAX_PER_ROUND (4 * (size_t)PERIODS_OF_WORK)

/* No working unit takes fewer samples than this share of ops / period. */
#define YIELD_PERCENT_MIN 70U

static const uint32_t periods[] = {262144, 65536, 16384, 4096, 1024, 256, OP_PERIOD_MIN};

struct bench {
    const struct machine *machine;
    const struct out *out;
    uint64_t seed;
    struct sample *samples;
};

struct trial {
    const struct bench *bench;
    uint32_t period;
    struct kernel_job job;
    uint64_t plain_ticks;
    uint64_t sampled_ticks;
    size_t samples; /* of the fastest round */
    bool lost;
    struct outcome outcome;
};

static uint64_t time_job(const struct cpu_ops *cpu, const struct kernel_job *job)
{
    uint64_t start = cpu->ticks();
    cpu->run(job);
    return cpu->ticks() - start;
}

static bool run_round(const struct cpu_ops *cpu, struct trial *trial)
{
    trial->plain_ticks = min_u64(trial->plain_ticks, time_job(cpu, &trial->job));

    struct plan plan = {.seed = trial->bench->seed};
    plan.events[UNIT_OP] = (struct ibs_event){.period = trial->period, .cnt_ctl = cpu_has(&cpu->ibs, CAP_OP_CNT)};
    struct capture capture = {.units[UNIT_OP] = {.samples = trial->bench->samples, .capacity = SAMPLES_MAX_PER_ROUND}};
    if (!cpu->start(&plan, &capture, &trial->outcome)) {
        return false;
    }
    cpu->count();
    size_t before = capture.units[UNIT_OP].count;
    uint64_t ticks = time_job(cpu, &trial->job);
    cpu->count();
    if (ticks < trial->sampled_ticks) {
        trial->sampled_ticks = ticks;
        trial->samples = capture.units[UNIT_OP].count - before;
    }
    bool storm = old_capture_full(&capture);
    cpu->rescue();
    trial->lost |= storm || capture.lost;
    return cpu->stop(&trial->outcome);
}

static void run_trial(const struct cpu_ops *cpu, void *context)
{
    for (unsigned round = 0; round < ROUNDS && run_round(cpu, context); round++) {
    }
}

/* Prints the trial, and returns its samples per second, or 0 if any were lost. */
static uint64_t report(const struct trial *trial, unsigned cpu)
{
    const struct bench *bench = trial->bench;
    uint64_t ops = trial->job.iterations * trial->job.kernel->ops_per_iteration;
    uint64_t chain_cycles = ops - trial->job.iterations * LOOP_OTHER_OPS;
    uint64_t plain = max_u64(trial->plain_ticks, 1);
    uint64_t sampled = max_u64(trial->sampled_ticks, plain);

    /* The chain's known length turns TSC ticks into core cycles. */
    uint64_t cycles = (sampled - plain) * chain_cycles / plain / max_u64(trial->samples, 1);
    uint64_t slowdown = sampled * PERCENT / plain;
    uint64_t rate = trial->samples * bench->machine->ticks_per_second / sampled;
    bool whole = !trial->lost && trial->samples * PERCENT >= ops / trial->period * YIELD_PERCENT_MIN;

    out_printf(bench->out, "cost: %4u %7u %8zu %14lu %6lu.%02lux %10lu %s\n", cpu, trial->period, trial->samples,
               cycles, slowdown / PERCENT, slowdown % PERCENT, rate, whole ? "no" : "yes");
    return whole ? rate : 0;
}

static void bench_cpu(void *context, unsigned cpu, char *agreed, struct outcome *outcome)
{
    const struct bench *bench = context;
    const struct program *kernel = program_find(&bench->machine->kernels, "add_chain");
    uint64_t best_rate = 0;
    uint32_t best_period = 0;
    out_text(bench->out, "cost:  cpu  period  samples  cycles/sample   slowdown  samples/s lost\n");
    for (size_t i = 0; i < COUNT_OF(periods); i++) {
        uint64_t ops = (uint64_t)periods[i] * PERIODS_OF_WORK;
        struct trial trial = {
            .bench = bench,
            .period = periods[i],
            .job = {.kernel = kernel, .iterations = ops / kernel->ops_per_iteration, .value = 1},
            .plain_ticks = UINT64_MAX,
            .sampled_ticks = UINT64_MAX,
        };
        struct visit visit = {.cpu = cpu, .body = run_trial, .context = &trial};
        if (!still_wanted(bench->machine, outcome) || !bench->machine->visit(&visit, &trial.outcome) ||
            trial.outcome.verdict != VERDICT_PASS) {
            outcome_merge(outcome, &trial.outcome);
            return;
        }
        uint64_t rate = report(&trial, cpu);
        best_period = rate > best_rate ? periods[i] : best_period;
        best_rate = max_u64(best_rate, rate);
    }
    if (!best_rate) {
        outcome_set(outcome, VERDICT_FAIL, "samples were lost at every period. `check --only setup` finds the cause");
        return;
    }
    out_printf(bench->out, "rate: cpu %u, %lu samples/s with nothing lost, at period %u\n", cpu, best_rate,
               best_period);
    text_format(agreed, CAUSE_SIZE, "fastest at period %u", best_period);
}

struct survey bench_run(const struct machine *machine, const struct command *command, const struct out *out,
                        struct outcome *outcome)
{
    struct bench bench = {machine, out, command->seed,
                          machine->allocate(SAMPLES_MAX_PER_ROUND * sizeof(struct sample), "the samples", outcome)};
    if (!bench.samples) {
        return (struct survey){0};
    }
    struct survey survey = survey_cpus(machine, command->cpus, bench_cpu, &bench, out, outcome);
    machine->release(bench.samples);
    return survey;
}
