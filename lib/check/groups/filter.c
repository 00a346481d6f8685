/*
 * The hardware filters but strmst. No threshold is sure to be reached on every board, so an unfiltered control shows
 * first what the loop offers. A loop that the filter drops whole must bring no NMIs, and a last trial shows that
 * such work is sampled again once the filter is cleared.
 */
#include "lib/ibs/filter.h"
#include "lib/check/judge.h"
#include "lib/check/registers.h"
#include "lib/check/table.h"
#include "lib/check/terms.h"
#include "lib/check/trial.h"

/* An op that was tagged before Dis was set has retired by then. */
#define DRAIN_US 50U

/* A fetch brings many instructions, so the fetch unit may tag only a dozen times in this much work. */
#define DROPPED_PERIODS 256U

static bool obeys(const struct record *record)
{
    return !filter_broken_by(&record->from->ibs, &record->from->event, record->sample);
}

/* What the ops of a flush, a fence or the NMI's return count as is not documented. */
static bool is_ordinary(const struct record *record)
{
    return record->site && !record_at(record, INSN_OTHER);
}

static const struct selector ordinary_ops = {"records of the loop's loads and register ops", is_ordinary};
static const struct field obedient = {"the record meets the filter", .statement = obeys};

static void judge_filter(const struct evidence *trials, size_t count, struct finding *finding)
{
    const struct evidence *control = trials;
    judge_expectations(trials, count, finding);
    for (const struct evidence *trial = trials; trial < trials + count; trial++) {
        if (trial->trial->periods) {
            judge_quiet_discards(trial, finding);
            continue;
        }
        if (!trial->trial->follows_control) {
            control = trial;
            continue;
        }
        char event[EVENT_TEXT_SIZE];
        finding_figure(finding, "%s=%zu", trial->trial->label, trial->count);
        if (control_promises(control, &trial->event) && trial->count < PROMISED_RECORDS) {
            finding_broken(finding, "the filter keeps passing what meets it, as unfiltered records do",
                           "%s passed %zu in %lu instructions of %s", event_format(&trial->event, event), trial->count,
                           trial->done_ops, trial->trial->kernel);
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
    register_write(cpu, unit->ctl_msr, 0, finding); /* a counter may reload only when En rises */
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
    TRIAL(.label = (name), .chosen = &(selector), .wanted = 12, .follows_control = true,                               \
          .expect = {EVERY(obedient, 1)}, __VA_ARGS__)
#define SLOWER(name, records, selector, ...)                                                                           \
    TRIAL(.label = (name), .chosen = &(selector), .wanted = (records), .follows_control = true,                        \
          .expect = {NEARLY_ALL(obedient)}, __VA_ARGS__)
#define DROPPED(...) TRIAL(.kernel = "check_adds", .chosen = &all_records, .periods = DROPPED_PERIODS, __VA_ARGS__)
#define CLEARED(...) TRIAL(.kernel = "check_adds", .chosen = &kernel_records, .wanted = 6, __VA_ARGS__)

#define OPS         .event.unit = UNIT_OP
#define FETCHES     .event.unit = UNIT_FETCH
#define COLD_LOADS  .kernel = "check_cold"
#define COLD_CODE   .kernel = "check_cold_code", FETCHES
#define BOTH_HALVES .kernel = "check_adds", .both_halves = true

#define HALVES(unit)                                                                                                   \
    {BOTH_HALVES, unit, .chosen = &kernel_records, .wanted = 28},                                                      \
        FILTERED("high", all_records, BOTH_HALVES, unit, .event.exclude_user = true),                                  \
        FILTERED("low", all_records, BOTH_HALVES, unit, .event.exclude_kernel = true),                                 \
        DROPPED(unit, .code_high = true, .event.exclude_kernel = true), CLEARED(unit, .code_high = true)

static const struct check checks[] = {
    {"filter.bits", "Each filter control that the CPU advertises reads back", KIND_RULE, FROM_LINUX, CAP_ZEN4,
     .procedure = check_bits},
    {"filter.l3miss", "l3missonly passes loads from DRAM, and drops hits and register ops with no NMI", KIND_RULE,
     FROM_LINUX, CAP_OP_SAM | CAP_ZEN4,
     TRIALS({COLD_LOADS, .chosen = &marked_accesses, .wanted = 8},
            FILTERED("passed", ordinary_ops, COLD_LOADS, .event.l3missonly = true),
            DROPPED(OPS, .event.l3missonly = true), CLEARED(OPS)),
     .judge = judge_filter},
    {"filter.ldlat", "ldlat passes loads slower than its threshold, and drops faster ones with no NMI", KIND_RULE,
     FROM_LINUX, CAP_OP_SAM | CAP_LDLAT,
     TRIALS({COLD_LOADS, .chosen = &marked_accesses, .wanted = 12},
            SLOWER("over_128", 12, ordinary_ops, COLD_LOADS, .event.ldlat = LATENCY_STEP),
            SLOWER("over_384", 32, ordinary_ops, COLD_LOADS, .event.ldlat = 3 * LATENCY_STEP),
            SLOWER("over_2048", 12, ordinary_ops, COLD_LOADS, .event.ldlat = LDLAT_MAX),
            DROPPED(OPS, .event.ldlat = LDLAT_MAX), CLEARED(OPS)),
     .judge = judge_filter},
    {"filter.bit63", "The op unit drops the excluded half of the address space with no NMI, and keeps the other",
     KIND_RULE, FROM_ZEN6, CAP_OP_SAM | CAP_BIT63_FILTER, TRIALS(HALVES(OPS)), .judge = judge_filter},
    {"filter.fetchl3", "l3missonly passes fetches that missed L3, and drops the rest with no NMI", KIND_RULE,
     FROM_LINUX, CAP_FETCH_SAM | CAP_ZEN4,
     TRIALS({COLD_CODE, .chosen = &kernel_records, .wanted = 32},
            FILTERED("passed", all_records, COLD_CODE, .event.l3missonly = true),
            DROPPED(FETCHES, .event.l3missonly = true), CLEARED(FETCHES)),
     .judge = judge_filter},
    {"filter.fetchlat", "fetchlat passes fetches slower than its threshold, and drops faster ones with no NMI",
     KIND_RULE, FROM_ZEN6, CAP_FETCH_SAM | CAP_FETCHLAT,
     TRIALS({COLD_CODE, .chosen = &kernel_records, .wanted = 32},
            SLOWER("over_128", 12, all_records, COLD_CODE, .event.fetchlat = LATENCY_STEP),
            SLOWER("over_384", 32, all_records, COLD_CODE, .event.fetchlat = 3 * LATENCY_STEP),
            SLOWER("over_1920", 12, all_records, COLD_CODE, .event.fetchlat = FETCHLAT_MAX),
            DROPPED(FETCHES, .event.fetchlat = FETCHLAT_MAX), CLEARED(FETCHES)),
     .judge = judge_filter},
    {"filter.fetch63", "The fetch unit drops the excluded half of the address space with no NMI, and keeps the other",
     KIND_RULE, FROM_ZEN6, CAP_FETCH_SAM | CAP_BIT63_FILTER, TRIALS(HALVES(FETCHES)), .judge = judge_filter},
    {"filter.dis", "Dis stops a unit whose En stays set, and clearing it lets the unit go on", KIND_RULE, FROM_ZEN6,
     CAP_DIS, TRIALS({.kernel = "check_adds"}, {.kernel = "check_adds", FETCHES}), .procedure = check_dis},
};

const struct check_group filter_group = {"filter", "The other hardware filters, and the Dis bit", checks,
                                         COUNT_OF(checks)};
