/* The op counter. A TSC tick is not a core cycle, so cycle counting is judged by ratios alone. */
#include "lib/checks/expect.h"
#include "lib/checks/registers.h"
#include "lib/checks/table.h"

/* So long that the ops lost between a tag and its NMI, and those of the handler, are about one in a hundred. */
#define PERIOD 65536U

/* A ratio of two spacings hardly feels those lost ops, so its many records can come sooner. */
#define DOUBLED_PERIOD 16384U

/* Without the extension this would be a fifth as long. */
#define LONG_PERIOD 0x140000U

#define PRESET_LEFT_OPS 8192U

/* A tag that falls on a mispredicted path is thrown away, and its period with it. */
#define PRESET_ATTEMPTS 6U

#define PAIRS        200U
#define SHORT_PERIOD 512U
#define BETWEEN_OPS  8192U
#define LATE_ONE_IN  8U
#define EARLY_ONE_IN 256U

#define ABOUT_EQUAL RATIO(50, 200, 40, 250)

static struct batch count_at(struct check *check, enum kernel program, uint32_t period, bool cycles, unsigned records)
{
    return sample(check, (struct sampling){program, cycles ? "cycles" : "ops", .event.period = period, .cycles = cycles,
                                           .records = records, .counted = COUNT_ALL});
}

static void expect_rate(struct check *check, uint32_t period, unsigned records, bool long_calls, struct ratio percent)
{
    struct batch batch = SAMPLE(check, check_adds, .event.period = period, .counted = COUNT_ALL,
                                .ops = (uint64_t)records * period, .long_calls = long_calls);
    if (batch.ran) {
        check_figure(check, ops_per_record(&batch), "ops_per_sample");
        expect_ratio(check, (batch.count + batch.empty_nmis) * period, batch.ops, percent,
                     "samples, against ops / period");
    }
}

/* Silicon has been within a tenth. A later attempt has a longer period, in case NMIs come late. */
static void one_sample_a_period(struct check *check)
{
    /* A record with no NMI stops the unit until the call ends. */
    bool misses_nmis = check->sampler->context->polls || cpu_has_erratum(&check->sampler->ibs, ERRATUM_1285);
    expect_rate(check, PERIOD * check->scale, 48, !misses_nmis, RATIO(85, 115, 85, 115));
}

/* These records are few, so one that is lost weighs more. */
static void extension_counts(struct check *check)
{
    expect_rate(check, LONG_PERIOD, 4 * check->scale + 1, false, ABOUT_EQUAL);
}

static void doubling_halves(struct check *check)
{
    for (int cycles = 0; cycles < 2; cycles++) {
        struct batch once = count_at(check, KERNEL_check_adds, DOUBLED_PERIOD, cycles, SPACING_RECORDS);
        struct batch twice = count_at(check, KERNEL_check_adds, 2 * DOUBLED_PERIOD, cycles, SPACING_RECORDS);
        expect_spacing(check, &once, &twice, ABOUT_DOUBLE, "work per sample at twice the period, against before");
    }
}

static void mode_chooses_the_unit(struct check *check)
{
    struct batch fast = count_at(check, KERNEL_check_adds, PERIOD, false, 8);
    struct batch slow = count_at(check, KERNEL_check_multiplies, PERIOD, false, 8);
    expect_spacing(check, &fast, &slow, ABOUT_EQUAL,
                   "counting ops, instructions per sample of a slow loop against a fast one");

    fast = count_at(check, KERNEL_check_adds, PERIOD, true, 8);
    slow = count_at(check, KERNEL_check_multiplies, PERIOD, true, 8);
    expect_spacing(check, &fast, &slow, RATIO(0, 60, 0, 80),
                   "counting cycles, instructions per sample of a slow loop against a fast one");
}

static void shortest_period_samples(struct check *check)
{
    count_at(check, KERNEL_check_adds, OP_PERIOD_MIN, false, RECORDS_USUAL);
}

/* Hardware randomises the low seven bits, so they need not read back. */
static void walk_the_count(struct check *check)
{
    uint64_t absent = bits_if(!check_has(check, CAP_OP_CNT_EXT), OP_CTL_CUR_CNT_EXT);
    count_walk(check, longest_period(check, UNIT_OP), OP_CTL_CUR_CNT & ~OP_CTL_CUR_CNT_RANDOM & ~absent);
}

static void count_reads_back(struct check *check)
{
    with_polled_unit(check, (struct sampling){KERNEL_check_adds, .event.period = OP_PERIOD_MAX}, walk_the_count);
}

static void expect_end_of(struct check *check, uint32_t period)
{
    for (unsigned attempt = 0; attempt < PRESET_ATTEMPTS; attempt++) {
        if (!restart_unit(check, period, field_make(period - PRESET_LEFT_OPS, OP_CTL_CUR_CNT)) ||
            valid_after(check, 4 * PRESET_LEFT_OPS)) {
            return;
        }
    }
    check_unlikely(check, FIELD_NONE, "a sample soon after a start near the end of the period",
                   "none in %u instructions from CurCnt %u of %u, %u times over", 4 * PRESET_LEFT_OPS,
                   period - PRESET_LEFT_OPS, period, PRESET_ATTEMPTS);
}

static void end_the_plain_period(struct check *check)
{
    expect_end_of(check, OP_PERIOD_MAX);
}

static void preset_counts(struct check *check)
{
    with_polled_unit(check, (struct sampling){KERNEL_check_adds, .event.period = OP_PERIOD_MAX}, end_the_plain_period);
}

/* Each of these periods needs a carry into another bit of the counter. */
static void end_the_long_periods(struct check *check)
{
    for (uint32_t period = OP_PERIOD_MAX + PERIOD_STEP; period < OP_PERIOD_MAX_EXT; period *= 2) {
        expect_end_of(check, period);
    }
    expect_end_of(check, OP_PERIOD_MAX_EXT);
}

static void long_periods_end(struct check *check)
{
    with_polled_unit(check, (struct sampling){KERNEL_check_adds, .event.period = OP_PERIOD_MAX}, end_the_long_periods);
}

/*
 * The work between two starts is many short periods, and a small part of a long one. A long period follows a sample
 * with En left set, as in Linux's handler. Tags on wrong paths may delay a sample, but only a long SMI can hasten one.
 */
static void alternate_periods(struct check *check)
{
    struct ibs_event slow = *prepared_event(check);
    unsigned pairs = PAIRS * check->scale;
    unsigned late = 0;
    unsigned early = 0;
    for (unsigned pair = 0; pair < pairs && restart_unit(check, SHORT_PERIOD, 0); pair++) {
        bool sampled = valid_after(check, BETWEEN_OPS);
        slow.period -= PERIOD_STEP;
        if (sampled && pair % 2) {
            register_write(check, MSR_OP_CTL, control_ctl(&check->sampler->ibs, &slow));
        } else {
            restart_unit(check, slow.period, 0);
        }
        late += !sampled;
        early += valid_after(check, BETWEEN_OPS);
    }
    if (late > pairs / LATE_ONE_IN || early > pairs / EARLY_ONE_IN) {
        check_unlikely(check, FIELD_NONE,
                       "a sample within 8,192 instructions at period 512, and none at a period of a million",
                       "of %u starts with each, %u gave none at the short period, and %u gave one at the long", pairs,
                       late, early);
    }
}

static void period_changes(struct check *check)
{
    with_polled_unit(check, (struct sampling){KERNEL_check_adds, .event.period = OP_PERIOD_MAX}, alternate_periods);
}

static const struct check_info checks[] = {
    {"count.ops", "Counting ops, the samples are 0.85 to 1.15 times ops / period", KIND_RULE, FROM_REGISTERS,
     CAP_OP_SAM | CAP_OP_CNT, .run = one_sample_a_period, ABOUT(FIELD_OP_MAX_CNT, FIELD_CNT_CTL)},
    {"count.half", "Twice the period gives half the samples, counting ops or cycles", KIND_TREND, FROM_REGISTERS,
     CAP_OP_SAM, .run = doubling_halves, .schedule = WITH_QUIET_CORE, ABOUT(FIELD_OP_MAX_CNT)},
    {"count.long", "MaxCnt bits 26:20 lengthen the period", KIND_TREND, FROM_LINUX,
     CAP_OP_SAM | CAP_OP_CNT | CAP_OP_CNT_EXT, .run = extension_counts, ABOUT(FIELD_OP_MAX_CNT_EXT)},
    {"count.mode", "With CntCtl samples follow ops, and without it time", KIND_TREND, FROM_REGISTERS,
     CAP_OP_SAM | CAP_OP_CNT, .run = mode_chooses_the_unit, .schedule = WITH_QUIET_CORE},
    {"count.min", "The shortest period, 144, gives samples", KIND_RULE, FROM_LINUX, CAP_OP_SAM,
     .run = shortest_period_samples, ABOUT(FIELD_OP_MAX_CNT)},
    {"count.curcnt", "Each bit of CurCnt above the low seven reads back while the unit runs", KIND_RULE, FROM_REGISTERS,
     CAP_OP_SAM | CAP_RDWR_OP_CNT, .run = count_reads_back},
    {"count.preset", "The counter starts from the CurCnt that was written", KIND_RULE, FROM_REGISTERS,
     CAP_OP_SAM | CAP_RDWR_OP_CNT | CAP_OP_CNT, .run = preset_counts},
    {"count.max", "Periods from 0x100000 up to the longest, 0x7FFFFF0, run out", KIND_RULE, FROM_REGISTERS,
     CAP_OP_SAM | CAP_RDWR_OP_CNT | CAP_OP_CNT | CAP_OP_CNT_EXT, .run = long_periods_end, ABOUT(FIELD_OP_MAX_CNT_EXT)},
    {"count.change", "Each of 400 starts has the period that it was given", KIND_RULE, FROM_REGISTERS,
     CAP_OP_SAM | CAP_OP_CNT, .run = period_changes},
};

const struct check_group count_group = {"count", "The period and the op counter", checks, COUNT_OF(checks)};
