/*
 * The hardware filters but strmst. No threshold is sure to be reached on every board, so an unfiltered control shows
 * first what the loop offers.
 */
#include "lib/ibs/filter.h"
#include "lib/check/judge.h"
#include "lib/check/registers.h"
#include "lib/check/table.h"
#include "lib/check/terms.h"
#include "lib/check/trial.h"

/* If the control had so many records that must pass, twice its work gives none about twice in a million tries. */
#define PASSING_RECORDS_MIN 12U

/* An op that was tagged before Dis was set has retired by then. */
#define DRAIN_US 50U

static bool obeys(const struct record *record)
{
    return !filter_broken_by(&record->from->ibs, &record->from->event, record->sample);
}

/* What the ops of a flush, a fence or the NMI's return count as is not documented. */
static bool is_ordinary(const struct record *record)
{
    return record->site && !record_at(record, SITE_OTHER);
}

static const struct selector ordinary_ops = {"records of the loop's loads and register ops", is_ordinary};
static const struct field obedient = {"the record meets the filter", .statement = obeys};

static size_t count_passing(const struct evidence *control, const struct ibs_event *event)
{
    size_t passing = 0;
    for (size_t i = 0; i < control->count; i++) {
        passing += filter_must_pass(&control->ibs, event, &control->samples[i]);
    }
    return passing;
}

static void judge_filter(const struct evidence *trials, size_t count, struct finding *finding)
{
    const struct evidence *control = trials;
    judge_expectations(trials, count, finding);
    for (const struct evidence *trial = trials; trial < trials + count; trial++) {
        if (!trial->trial->follows_control) {
            control = trial;
            continue;
        }
        size_t passing = count_passing(control, &trial->event);
        char event[EVENT_TEXT_SIZE];
        finding_figure(finding, "%s=%zu", trial->trial->label, trial->count);
        if (passing >= PASSING_RECORDS_MIN && !trial->count) {
            finding_broken(finding, "the filter passes what meets it",
                           "%s passed nothing of %s, though %zu of %zu unfiltered records meet it",
                           event_format(&trial->event, event), trial->trial->kernel, passing, control->count);
        }
    }
}

static void check_bits(const struct cpu_ops *cpu, struct evidence *trial, struct finding *finding)
{
    uint64_t dis = bits_with(cpu, CAP_DIS, CTL2_DIS);
    (void)trial;
    register_walk(cpu, MSR_OP_CTL,
                  bits_with(cpu, CAP_ZEN4, OP_CTL_L3_MISS_ONLY) |
                      bits_with(cpu, CAP_LDLAT, OP_CTL_LD_LAT_THRSH | OP_CTL_LD_LAT_EN),
                  finding);
    register_walk(cpu, MSR_FETCH_CTL, bits_with(cpu, CAP_ZEN4, FETCH_CTL_L3_MISS_ONLY), finding);
    register_walk(cpu, MSR_OP_CTL2,
                  dis | bits_with(cpu, CAP_STRMST, OP_CTL2_STRM_ST) |
                      bits_with(cpu, CAP_BIT63_FILTER, OP_CTL2_DROP_BIT63_CLEAR | OP_CTL2_DROP_BIT63_SET),
                  finding);
    register_walk(cpu, MSR_FETCH_CTL2,
                  dis | bits_with(cpu, CAP_FETCHLAT, FETCH_CTL2_LAT_THRSH) |
                      bits_with(cpu, CAP_BIT63_FILTER, FETCH_CTL2_DROP_BIT63_CLEAR | FETCH_CTL2_DROP_BIT63_SET),
                  finding);
}

static void toggle_dis(const struct cpu_ops *cpu, struct evidence *trial, struct finding *finding)
{
    const struct unit_layout *unit = &unit_layouts[trial->event.unit];
    uint64_t ctl = control_ctl(&cpu->ibs, &trial->event);

    register_write(cpu, unit->ctl2_msr, CTL2_DIS, finding);
    cpu->wait_us(DRAIN_US);
    register_write(cpu, unit->ctl_msr, ctl, finding);
    if (stays_quiet(cpu, trial, "no sample while Dis is set, though En is", finding)) {
        register_write(cpu, unit->ctl2_msr, 0, finding);
        work_until_valid(cpu, trial, &ctl, finding);
    }
}

static void check_dis(const struct cpu_ops *cpu, struct evidence *trials, struct finding *finding)
{
    for (size_t unit = 0; unit < UNIT_COUNT; unit++) {
        if (cpu_has_msr(&cpu->ibs, unit_layouts[unit].ctl_msr)) {
            with_polled_unit(cpu, &trials[unit], finding, toggle_dis);
        }
    }
}

#define FILTERED(name, selector, ...)                                                                                  \
    {                                                                                                                  \
        .label = name, .chosen = &(selector), .wanted = 12, .follows_control = true, .expect = {EVERY(obedient, 1)},   \
        __VA_ARGS__                                                                                                    \
    }

#define SLOWER(name, selector, ...)                                                                                    \
    {                                                                                                                  \
        .label = name, .chosen = &(selector), .wanted = 20, .follows_control = true, .expect = {NEARLY_ALL(obedient)}, \
        __VA_ARGS__                                                                                                    \
    }

#define COLD_LOADS .kernel = "check_cold"
#define COLD_CODE  .kernel = "check_cold_code", .event.unit = UNIT_FETCH

/* A control, and then each half of the address space excluded in turn. */
#define HALVES(name, ...)                                                                                              \
    {.kernel = "check_adds", .chosen = &kernel_records, .wanted = PASSING_RECORDS_MIN, __VA_ARGS__},                   \
        FILTERED(name "_exclude_user", all_records, .kernel = "check_adds", .event.exclude_user = true, __VA_ARGS__),  \
        FILTERED(name "_exclude_kernel", all_records, .kernel = "check_adds", .event.exclude_kernel = true,            \
                 __VA_ARGS__)

static const struct check checks[] = {
    {"filter.bits", "Each filter control that the CPU advertises reads back", KIND_RULE, FROM_LINUX, CAP_ZEN4,
     .procedure = check_bits},
    {"filter.l3miss", "l3missonly passes loads from DRAM, and no hit or register op", KIND_RULE, FROM_LINUX,
     CAP_OP_SAM | CAP_ZEN4,
     TRIALS({COLD_LOADS, .chosen = &marked_accesses},
            FILTERED("passed", ordinary_ops, COLD_LOADS, .event.l3missonly = true)),
     .judge = judge_filter},
    {"filter.ldlat", "ldlat passes loads slower than its threshold, and none faster", KIND_RULE, FROM_LINUX,
     CAP_OP_SAM | CAP_LDLAT,
     TRIALS({COLD_LOADS, .chosen = &marked_accesses},
            SLOWER("over_128", ordinary_ops, COLD_LOADS, .event.ldlat = LATENCY_STEP),
            SLOWER("over_384", ordinary_ops, COLD_LOADS, .event.ldlat = 3 * LATENCY_STEP),
            SLOWER("over_2048", ordinary_ops, COLD_LOADS, .event.ldlat = LDLAT_MAX)),
     .judge = judge_filter},
    {"filter.bit63", "The op unit drops the excluded half of the address space, and keeps the other", KIND_RULE,
     FROM_ZEN6, CAP_OP_SAM | CAP_BIT63_FILTER,
     TRIALS(HALVES("low", .code_high = false), HALVES("high", .code_high = true)), .judge = judge_filter},
    {"filter.fetchl3", "l3missonly passes only fetches that missed L3", KIND_RULE, FROM_LINUX, CAP_FETCH_SAM | CAP_ZEN4,
     TRIALS({COLD_CODE, .chosen = &kernel_records, .wanted = 32},
            FILTERED("passed", all_records, COLD_CODE, .event.l3missonly = true)),
     .judge = judge_filter},
    {"filter.fetchlat", "fetchlat passes fetches slower than its threshold, and none faster", KIND_RULE, FROM_ZEN6,
     CAP_FETCH_SAM | CAP_FETCHLAT,
     TRIALS({COLD_CODE, .chosen = &kernel_records, .wanted = 32},
            SLOWER("over_128", all_records, COLD_CODE, .event.fetchlat = LATENCY_STEP),
            SLOWER("over_384", all_records, COLD_CODE, .event.fetchlat = 3 * LATENCY_STEP),
            SLOWER("over_1920", all_records, COLD_CODE, .event.fetchlat = FETCHLAT_MAX)),
     .judge = judge_filter},
    {"filter.fetch63", "The fetch unit drops the excluded half of the address space, and keeps the other", KIND_RULE,
     FROM_ZEN6, CAP_FETCH_SAM | CAP_BIT63_FILTER,
     TRIALS(HALVES("low", .event.unit = UNIT_FETCH), HALVES("high", .event.unit = UNIT_FETCH, .code_high = true)),
     .judge = judge_filter},
    {"filter.dis", "Dis stops a unit whose En stays set, and clearing it lets the unit go on", KIND_RULE, FROM_ZEN6,
     CAP_DIS, TRIALS({.kernel = "check_adds"}, {.kernel = "check_adds", .event.unit = UNIT_FETCH}),
     .procedure = check_dis},
};

const struct check_group filter_group = {"filter", "The other hardware filters, and the Dis bit", checks,
                                         COUNT_OF(checks)};
