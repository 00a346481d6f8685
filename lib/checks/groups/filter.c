/*
 * The hardware filters but strmst. No threshold is sure to be reached on every board, so an unfiltered control shows
 * first what the loop offers. The oracle holds each record that passes against the filter.
 */
#include "lib/ibs/filter.h"
#include "lib/checks/bits.h"
#include "lib/checks/registers.h"
#include "lib/checks/table.h"

/* An op that was tagged before Dis was set has retired by then. */
#define DRAIN_US 50U

#define CONTROL_RECORDS 24U
#define HALVES_PERIOD   2048U

/* The filtered work is so many times the control's. A quarter of what should pass must, once this many should. */
#define WORK_FACTOR     2U
#define PASSING_ONE_IN  4U
#define PASSING_DUE_MIN 12U

/* No handler runs, so the periods that a filter drops can be short. */
#define DROPPED_OP_PERIOD    512U
#define DROPPED_FETCH_PERIOD 256U

static struct seen control_of(struct check *check, struct sampling sampling)
{
    sampling.event = (struct ibs_event){sampling.event.unit, .period = sampling.event.period};
    sampling.records = CONTROL_RECORDS;
    sampling.counted = COUNT_ALL;
    return sample(check, sampling);
}

/* The filter keeps passing what meets it, about as often as the control shows such records. */
static void expect_passes(struct check *check, const struct seen *control, struct sampling sampling)
{
    size_t passing = 0;
    for (size_t i = 0; i < control->kept; i++) {
        passing += filter_must_pass(&check->ibs, &sampling.event, &control->samples[i]);
    }
    sampling.event.period = control->event.period;
    sampling.counted = COUNT_ALL;
    sampling.ops = WORK_FACTOR * control->ops + 1;
    struct seen seen = control->ran ? sample(check, sampling) : *control;
    uint64_t due = WORK_FACTOR * passing * control->count / max_u64(control->kept, 1);
    char event[EVENT_TEXT_SIZE];
    check_figure(check, "%s=%lu", sampling.label, seen.count);
    if (seen.ran && due >= PASSING_DUE_MIN && seen.count * PASSING_ONE_IN < due) {
        check_unlikely(check, "the filter keeps passing what meets it, as unfiltered records do",
                       "%s passed %lu where about %lu were due, in %lu instructions of %s",
                       event_format(&seen.event, event), seen.count, due, seen.ops, sampling.program);
    }
}

/* Work that the filter drops whole brings no records and no NMIs, and is sampled again once the filter is cleared. */
static void expect_drops(struct check *check, struct sampling sampling)
{
    sampling.event.period = sampling.event.unit == UNIT_OP ? DROPPED_OP_PERIOD : DROPPED_FETCH_PERIOD;
    uint64_t period_ops = sampling.event.period;
    if (sampling.event.unit == UNIT_FETCH) {
        /* How many instructions a fetch brings differs from core to core. */
        struct seen control = control_of(check, sampling);
        period_ops = max_u64(period_ops, ops_per_record(&control));
    }
    sampling.ops = period_ops * LEAK_PERIODS * check->scale;
    struct seen seen = sample(check, sampling);
    expect_no_leak(check);
    expect_quiet_discards(check, &seen, LEAK_PERIODS);

    sample(check, (struct sampling){sampling.program, .event.unit = sampling.event.unit, .records = 6,
                                    .counted = COUNT_PROGRAM, .code_half = sampling.code_half});
}

static void controls_read_back(struct check *check)
{
    uint64_t dis = bits_with(check, CAP_DIS, CTL2_DIS);
    register_walk(check, MSR_OP_CTL,
                  bits_with(check, CAP_ZEN4, OP_CTL_L3_MISS_ONLY) |
                      bits_with(check, CAP_LDLAT, OP_CTL_LD_LAT_THRSH | OP_CTL_LD_LAT_EN));
    register_walk(check, MSR_FETCH_CTL, bits_with(check, CAP_ZEN4, FETCH_CTL_L3_MISS_ONLY));
    register_walk(check, MSR_OP_CTL2,
                  dis | bits_with(check, CAP_STRMST, OP_CTL2_STRM_ST) |
                      bits_with(check, CAP_BIT63_FILTER, OP_CTL2_DROP_BIT63_CLEAR | OP_CTL2_DROP_BIT63_SET));
    register_walk(check, MSR_FETCH_CTL2,
                  dis | bits_with(check, CAP_FETCHLAT, FETCH_CTL2_LAT_THRSH) |
                      bits_with(check, CAP_BIT63_FILTER, FETCH_CTL2_DROP_BIT63_CLEAR | FETCH_CTL2_DROP_BIT63_SET));
}

static void filter_l3_misses(struct check *check, enum ibs_unit unit, const char *cold, const char *hot)
{
    struct sampling misses = {cold, "passed", .event = {unit, .l3missonly = true}};
    struct seen control = control_of(check, misses);
    expect_passes(check, &control, misses);
    expect_drops(check, (struct sampling){hot, .event = misses.event});
}

static void op_l3_filter_works(struct check *check)
{
    filter_l3_misses(check, UNIT_OP, "check_cold", "check_loads");
}

static void fetch_l3_filter_works(struct check *check)
{
    filter_l3_misses(check, UNIT_FETCH, "check_cold_code", "check_fetches");
}

static struct sampling slower_than(struct sampling sampling, const char *label, uint64_t cycles)
{
    uint32_t most = sampling.event.unit == UNIT_OP ? LDLAT_MAX : FETCHLAT_MAX;
    uint32_t threshold = (uint32_t)min_u64(round_up(max_u64(cycles, 1), LATENCY_STEP), most);
    *(sampling.event.unit == UNIT_OP ? &sampling.event.ldlat : &sampling.event.fetchlat) = threshold;
    sampling.label = label;
    return sampling;
}

/* A threshold just above the median shows one that is a step too low, whatever the board's latency is. */
static void filter_latencies(struct check *check, struct sampling cold, const char *hot, const struct bits *latency)
{
    struct seen control = control_of(check, cold);
    uint64_t median = median_of(check, &control, latency);
    expect_passes(check, &control, slower_than(cold, "over_128", LATENCY_STEP));
    expect_passes(check, &control, slower_than(cold, "over_median", median));
    expect_passes(check, &control, slower_than(cold, "over_most", LDLAT_MAX));
    cold.program = hot;
    expect_drops(check, slower_than(cold, NULL, LATENCY_STEP));
}

static void load_latency_filter_works(struct check *check)
{
    filter_latencies(check, (struct sampling){.program = "check_cold"}, "check_loads", &miss_latency);
}

static bool missed_l3(const struct ibs_cpu *cpu, const struct sample *sample)
{
    return fetch_status_valid(cpu, &sample->fetch) && (sample->fetch.ctl & FETCH_CTL_L3_MISS);
}

static void fetch_latency_filter_works(struct check *check)
{
    static const struct bits latency = {"Lat", IN_REGISTER(fetch.ctl, FETCH_CTL_LAT), .valid = missed_l3};
    filter_latencies(check, (struct sampling){"check_cold_code", .event.unit = UNIT_FETCH}, "check_fetches", &latency);
}

/* No call is longer than a period, so that each record draws its half afresh. */
static void filter_halves(struct check *check, enum ibs_unit unit)
{
    struct sampling both = {"check_fetches", "high", .event = {unit, .period = HALVES_PERIOD, .exclude_user = true},
                            .code_half = HALF_BOTH, .call_ops = HALVES_PERIOD};
    struct seen control = control_of(check, both);
    expect_passes(check, &control, both);

    both.label = "low";
    both.event = (struct ibs_event){unit, .exclude_kernel = true};
    expect_passes(check, &control, both);
    expect_drops(check, (struct sampling){"check_fetches", .event = both.event, .code_half = HALF_HIGH});
}

static void op_address_filter_works(struct check *check)
{
    filter_halves(check, UNIT_OP);
}

static void fetch_address_filter_works(struct check *check)
{
    filter_halves(check, UNIT_FETCH);
}

static void toggle_dis(struct check *check)
{
    const struct ibs_event *event = prepared_event(check);
    uint32_t ctl2 = unit_layouts[event->unit].ctl2_msr;
    register_write(check, ctl2, CTL2_DIS);
    check->cpu->wait_us(DRAIN_US);
    restart_unit(check, event->period, 0);
    if (stays_quiet(check, "no sample while Dis is set, though En is")) {
        register_write(check, ctl2, 0);
        work_until_valid(check);
    }
}

static void dis_stops_the_units(struct check *check)
{
    for (enum ibs_unit unit = 0; unit < UNIT_COUNT; unit++) {
        if (cpu_has_msr(&check->ibs, unit_layouts[unit].ctl_msr)) {
            with_polled_unit(check, (struct sampling){"check_fetches", .event.unit = unit}, toggle_dis);
        }
    }
}

static const struct check_info checks[] = {
    {"filter.bits", "Each filter control that the CPU advertises reads back", KIND_RULE, FROM_LINUX, CAP_ZEN4,
     .run = controls_read_back},
    {"filter.l3miss", "l3missonly passes loads from DRAM, and drops hits and register ops with no NMI", KIND_RULE,
     FROM_LINUX, CAP_OP_SAM | CAP_ZEN4, .run = op_l3_filter_works},
    {"filter.ldlat", "ldlat passes loads slower than its threshold, and drops faster ones with no NMI", KIND_RULE,
     FROM_LINUX, CAP_OP_SAM | CAP_LDLAT, load_latency_filter_works, .company = WITH_QUIET_CCX},
    {"filter.bit63", "The op unit drops the excluded half of the address space with no NMI, and keeps the other",
     KIND_RULE, FROM_ZEN6, CAP_OP_SAM | CAP_BIT63_FILTER, .run = op_address_filter_works},
    {"filter.fetchl3", "l3missonly passes fetches that missed L3, and drops the rest with no NMI", KIND_RULE,
     FROM_LINUX, CAP_FETCH_SAM | CAP_ZEN4, .run = fetch_l3_filter_works},
    {"filter.fetchlat", "fetchlat passes fetches slower than its threshold, and drops faster ones with no NMI",
     KIND_RULE, FROM_ZEN6, CAP_FETCH_SAM | CAP_FETCHLAT, fetch_latency_filter_works, .company = WITH_QUIET_CCX},
    {"filter.fetch63", "The fetch unit drops the excluded half of the address space with no NMI, and keeps the other",
     KIND_RULE, FROM_ZEN6, CAP_FETCH_SAM | CAP_BIT63_FILTER, .run = fetch_address_filter_works},
    {"filter.dis", "Dis stops a unit whose En stays set, and clearing it lets the unit go on", KIND_RULE, FROM_ZEN6,
     CAP_DIS, .run = dis_stops_the_units},
};

const struct check_group filter_group = {"filter", "The other hardware filters, and the Dis bit", checks,
                                         COUNT_OF(checks)};
