/* The op counter. A TSC tick is not a core cycle, so cycle counting is judged by ratios alone. */
#include "lib/check/judge.h"
#include "lib/check/registers.h"
#include "lib/check/table.h"
#include "lib/check/terms.h"
#include "lib/check/trial.h"
#include "lib/sampler.h"

/* So long that the ops lost between a tag and its NMI, and those of the handler, are about one in a hundred. */
#define PERIOD 65536U

/* Without the extension this would be a fifth as long. */
#define LONG_PERIOD 0x140000U

#define PRESET_LEFT_OPS 8192U

/* A tag that falls on a mispredicted path is thrown away, and its period with it. */
#define PRESET_ATTEMPTS 6U

#define ADDS(...)       TRIAL(.kernel = "check_adds", .chosen = &all_records, __VA_ARGS__)
#define MULTIPLIES(...) TRIAL(.kernel = "check_multiplies", .chosen = &all_records, __VA_ARGS__)

static const struct bounds one_per_period = {70, 150};
static const struct bounds about_equal = {50, 200};
static const struct bounds far_fewer = {0, 60};

static void judge_rate(const struct evidence *trial, struct bounds bounds, struct finding *finding)
{
    if (judge_enough(trial, finding)) {
        finding_figure(finding, "ops_per_sample=%lu", ops_per_record(trial));
        judge_ratio(trial->event.period, ops_per_record(trial), bounds, "samples, against ops / period", finding);
    }
}

static void judge_count(const struct evidence *trial, size_t count, struct finding *finding)
{
    (void)count;
    judge_rate(trial, one_per_period, finding);
}

/* These records are few, so one that is lost weighs more. */
static void judge_long_count(const struct evidence *trial, size_t count, struct finding *finding)
{
    (void)count;
    judge_rate(trial, about_equal, finding);
}

static void judge_doubling(const struct evidence *trials, size_t count, struct finding *finding)
{
    for (size_t i = 0; i < count; i += 2) {
        judge_doubled_period(&trials[i], finding);
    }
}

static void judge_modes(const struct evidence *trials, size_t count, struct finding *finding)
{
    (void)count;
    judge_pair(&trials[0], about_equal, "counting ops, instructions per sample of a slow loop against a fast one",
               finding);
    judge_pair(&trials[2], far_fewer, "counting cycles, instructions per sample of a slow loop against a fast one",
               finding);
}

/* Hardware randomises the low seven bits, so they need not read back. */
static void check_count_bits(const struct cpu_ops *cpu, struct evidence *trial, struct finding *finding)
{
    (void)trial;
    uint64_t bits = OP_CTL_CUR_CNT & ~OP_CTL_CUR_CNT_RANDOM & ~OP_CTL_CUR_CNT_EXT;
    register_walk(cpu, MSR_OP_CTL, bits | bits_with(cpu, CAP_OP_CNT_EXT, OP_CTL_CUR_CNT_EXT), finding);
}

static void check_preset(const struct cpu_ops *cpu, struct evidence *trial, struct finding *finding)
{
    struct outcome outcome = {0};
    for (unsigned attempt = 0; attempt < PRESET_ATTEMPTS; attempt++) {
        struct plan plan = trial_plan(trial, DELIVERY_POLLED);
        struct capture capture = trial_capture(trial, 1);
        struct sampler_window window = {.step = trial_step, .context = trial, .budget_ops = OP_PERIOD_MAX / 4};
        capture.units[UNIT_OP].resume_count = field_make(OP_PERIOD_MAX - PRESET_LEFT_OPS, OP_CTL_CUR_CNT);
        if (!old_sampler_run(cpu, &plan, &capture, &window, &outcome) || old_capture_full(&capture)) {
            finding_take_outcome(finding, &outcome);
            return;
        }
    }
    finding_broken(finding, "a sample soon after a start near the end of the period",
                   "none in %u instructions from CurCnt %u of %u, %u times over", OP_PERIOD_MAX / 4,
                   OP_PERIOD_MAX - PRESET_LEFT_OPS, OP_PERIOD_MAX, PRESET_ATTEMPTS);
}

static const struct check checks[] = {
    {"count.ops", "Counting ops, the samples are 0.7 to 1.5 times ops / period", KIND_RULE, FROM_REGISTERS,
     CAP_OP_SAM | CAP_OP_CNT, TRIALS(ADDS(.event.period = PERIOD, .wanted = 32)), .judge = judge_count},
    {"count.half", "Twice the period gives half the samples, counting ops or cycles", KIND_TREND, FROM_REGISTERS,
     CAP_OP_SAM,
     TRIALS(ADDS(.label = "ops", .event.period = PERIOD), ADDS(.event.period = 2 * PERIOD),
            ADDS(.label = "cycles", .event.period = PERIOD, .count_cycles = true),
            ADDS(.event.period = 2 * PERIOD, .count_cycles = true)),
     .judge = judge_doubling},
    {"count.long", "MaxCnt bits 26:20 lengthen the period", KIND_TREND, FROM_LINUX,
     CAP_OP_SAM | CAP_OP_CNT | CAP_OP_CNT_EXT, TRIALS(ADDS(.event.period = LONG_PERIOD, .wanted = 8)),
     .judge = judge_long_count},
    {"count.mode", "With CntCtl samples follow ops, and without it time", KIND_TREND, FROM_REGISTERS,
     CAP_OP_SAM | CAP_OP_CNT,
     TRIALS(ADDS(.label = "ops", .event.period = PERIOD, .wanted = 12),
            MULTIPLIES(.event.period = PERIOD, .wanted = 12),
            ADDS(.label = "cycles", .event.period = PERIOD, .wanted = 12, .count_cycles = true),
            MULTIPLIES(.event.period = PERIOD, .wanted = 12, .count_cycles = true)),
     .judge = judge_modes},
    {"count.min", "The shortest period, 144, gives samples", KIND_RULE, FROM_LINUX, CAP_OP_SAM,
     TRIALS(ADDS(.event.period = OP_PERIOD_MIN))},
    {"count.curcnt", "Each bit of CurCnt above the low seven reads back", KIND_RULE, FROM_REGISTERS,
     CAP_OP_SAM | CAP_RDWR_OP_CNT, .procedure = check_count_bits},
    {"count.preset", "The counter starts from the CurCnt that was written", KIND_RULE, FROM_REGISTERS,
     CAP_OP_SAM | CAP_RDWR_OP_CNT | CAP_OP_CNT, TRIALS(ADDS(.event.period = OP_PERIOD_MAX)), .procedure = check_preset},
};

const struct check_group count_group = {"count", "The period and the op counter", checks, COUNT_OF(checks)};
