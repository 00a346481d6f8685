#include "lib/check/trial.h"

#include "lib/base/random.h"
#include "lib/check/terms.h"
#include "lib/sampler.h"

/* Far above the handler's tail and the ops in flight, both of which count towards a period. */
#define OP_PERIOD_USUAL    4096U
#define FETCH_PERIOD_USUAL 512U

/* Long enough that the code between two calls draws about one record in a hundred. */
#define CALL_OPS 4096U

#define BASE_SPREAD_BYTES (64 * KIB)
#define WALK_BYTES        (TRIAL_REGION_BYTES - BASE_SPREAD_BYTES)

/* The budget, in periods for each record wanted. A fetch brings up to 64 bytes, so many instructions. */
#define OP_BUDGET_PERIODS    40U
#define FETCH_BUDGET_PERIODS 256U

#define ROUND_RECORDS_MIN 8U

/* Against the control's work. With the larger, a sound filter misses PROMISED_RECORDS once in a million tries. */
#define CONTROL_WORK_FACTOR  2U
#define PROMISED_WORK_FACTOR 32U

/* Enough for check_scattered to touch nearly every line. */
#define WARMING_OPS_PER_LINE 16U

#define PHYSICAL_BITS_DOCUMENTED BITS(47, 0)

/* It is not documented whether addresses are wider than 48 bits, nor whether they carry the encryption bit. */
static uint64_t comparable_physical_bits(const struct cpu_ops *cpu)
{
    if (cpu->cpuid(CPUID_EXTENDED_MAX, 0).eax < CPUID_ENCRYPTION) {
        return PHYSICAL_BITS_DOCUMENTED;
    }
    uint64_t position = field_get(cpu->cpuid(CPUID_ENCRYPTION, 0).ebx, CPUID_ENCRYPTION_EBX_BIT);
    return PHYSICAL_BITS_DOCUMENTED & ~(position ? BIT(position) : 0);
}

static struct ibs_event event_of(const struct trial *trial, const struct ibs_cpu *cpu)
{
    struct ibs_event event = trial->event;
    if (!event.period) {
        event.period = event.unit == UNIT_OP ? OP_PERIOD_USUAL : FETCH_PERIOD_USUAL;
    }
    event.cnt_ctl = event.unit == UNIT_OP && !trial->count_cycles && cpu_has(cpu, CAP_OP_CNT);
    return event;
}

static uint64_t marked_width(const struct program *kernel)
{
    for (uint32_t i = 0; i < kernel->insn_count; i++) {
        if (kernel->insns[i].flags & INSN_MARKED) {
            return kernel->insns[i].width_bytes;
        }
    }
    return 0;
}

bool trial_prepare(const struct cpu_ops *cpu, struct evidence *evidence, uint64_t seed, struct outcome *outcome)
{
    const struct trial *trial = evidence->trial;
    struct kernel_job *job = &evidence->job;
    uint8_t *mapped = cpu->map(&evidence->region, trial->pages, trial->memory, outcome);
    if (!mapped) {
        return false;
    }
    uint64_t offset = random_below(&seed, BASE_SPREAD_BYTES / CACHE_LINE_BYTES) * CACHE_LINE_BYTES;
    evidence->ibs = cpu->ibs;
    evidence->event = event_of(trial, &cpu->ibs);
    evidence->physical = evidence->region.physical + offset;
    evidence->physical_bits = comparable_physical_bits(cpu);

    job->base = mapped + offset;
    job->stride = trial->stride ? trial->stride : marked_width(job->kernel);
    job->iterations = min_u64(max_u64(CALL_OPS / job->kernel->ops_per_iteration, 1),
                              WALK_BYTES / (STREAM_STORES * max_u64(job->stride, 1)));
    job->value = seed;
    job->code_high = trial->code_high;
    if (trial->footprint) {
        job->stride = trial->footprint - CACHE_LINE_BYTES;
        trial_work(cpu, evidence, (uint64_t)trial->footprint / CACHE_LINE_BYTES * WARMING_OPS_PER_LINE);
    }
    return true;
}

uint64_t trial_budget(const struct evidence *evidence, const struct evidence *control)
{
    const struct trial *trial = evidence->trial;
    if (trial->follows_control) {
        return (control_promises(control, &evidence->event) ? PROMISED_WORK_FACTOR : CONTROL_WORK_FACTOR) *
               control->done_ops;
    }
    uint64_t per_record = evidence->event.unit == UNIT_OP ? OP_BUDGET_PERIODS : FETCH_BUDGET_PERIODS;
    uint64_t periods = trial->periods ? trial->periods : per_record * trial_wanted(trial);
    return periods * evidence->event.period;
}

uint64_t trial_step(const struct cpu_ops *cpu, void *context, uint64_t ops)
{
    struct evidence *evidence = context;
    struct kernel_job *job = &evidence->job;
    uint64_t state = job->value;
    job->value = random_next(&state); /* so that no predictor learns a kernel's random branches */
    if (evidence->trial->both_halves) {
        job->code_high = job->value & 1;
    }
    return step_job(cpu, job, ops);
}

void trial_work(const struct cpu_ops *cpu, struct evidence *evidence, uint64_t ops)
{
    for (uint64_t done = 0; done < ops;) {
        done += trial_step(cpu, evidence, CALL_OPS);
    }
}

struct plan trial_plan(struct evidence *evidence, enum delivery delivery)
{
    struct plan plan = {.events[UNIT_FETCH].unit = UNIT_FETCH, .delivery = delivery};
    plan.events[evidence->event.unit] = evidence->event;
    plan.seed = random_next(&evidence->job.value);
    return plan;
}

struct capture trial_capture(const struct evidence *evidence, size_t records)
{
    struct capture capture = {0};
    capture.units[evidence->event.unit] =
        (struct sample_buffer){.samples = evidence->samples + evidence->count, .capacity = records};
    return capture;
}

static bool awaits_an_example(const struct evidence *evidence)
{
    const struct expectation *expect = evidence->trial->expect;
    for (size_t i = 0; i < EXPECTATIONS_MAX && expect[i].field; i++) {
        struct tally tally = evidence_tally(evidence, &expect[i]);
        if (expect[i].share == IN_SOME && tally.broken && tally.broken == tally.judged) {
            return true;
        }
    }
    return false;
}

/* Microcode can outnumber the chosen ops a hundred to one, so each round is sized by the yield so far. */
static size_t next_round(const struct evidence *evidence)
{
    uint64_t wanted = trial_wanted(evidence->trial);
    uint64_t missing = wanted - min_u64(wanted, evidence->count);
    if (!missing && awaits_an_example(evidence)) {
        missing = wanted;
    }
    if (!missing) {
        return 0;
    }
    uint64_t records = missing * (evidence->taken + 1) / (evidence->count + 1);
    return min_u64(max_u64(records, min_u64(wanted, ROUND_RECORDS_MIN)), evidence->room - evidence->count);
}

/* The round's records lie just past the chosen ones. */
static void keep_chosen(struct evidence *evidence, size_t fresh)
{
    const struct sample *round = evidence->samples + evidence->count;
    for (size_t i = 0; i < fresh; i++) {
        struct record record = record_of(evidence, &round[i]);
        if (trial_selector(evidence->trial)->test(&record)) {
            evidence->samples[evidence->count++] = round[i];
        } else if (evidence->taken == evidence->count || record_at(&record, INSN_MARKED)) {
            evidence->passed_over = round[i];
        }
        evidence->taken++;
    }
}

bool trial_sample(const struct cpu_ops *cpu, struct evidence *evidence, uint64_t budget_ops, uint64_t deadline_ticks,
                  struct outcome *outcome)
{
    struct sampler_window window = {trial_step, evidence, budget_ops, deadline_ticks, 0};
    struct capture capture = {0};
    struct sample_buffer *buffer = &capture.units[evidence->event.unit];
    bool ran = true;

    for (size_t round = next_round(evidence); ran && round && old_capture_full(&capture);
         round = next_round(evidence)) {
        struct plan plan = trial_plan(evidence, evidence->trial->polled ? DELIVERY_POLLED : DELIVERY_NMI);
        *buffer = trial_capture(evidence, round).units[evidence->event.unit];
        ran = old_sampler_run(cpu, &plan, &capture, &window, outcome);
        keep_chosen(evidence, buffer->count);
    }
    evidence->done_ops = window.done_ops;
    evidence->nmis = capture.nmis - capture.late;
    evidence->empty_nmis = capture.empty;
    evidence->lost_nmis = capture.lost;
    return ran;
}
