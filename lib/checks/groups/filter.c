/*
 * The hardware filters but strmst. No threshold is sure to be reached on every board, so the same work without the
 * filter shows what the loop offers. The oracle holds each record that passes against the filter.
 */
#include "lib/ibs/filter.h"
#include "lib/checks/expect.h"
#include "lib/checks/groups/any_unit.h"
#include "lib/checks/registers.h"
#include "lib/checks/table.h"

#define CONTROL_RECORDS 24U
#define HALVES_PERIOD   2048U

/* The length of a leak test. A filter that leaks one sample in 100 then goes unseen in only 1 run of 400. */
#define LEAK_PERIODS 600U

static struct batch control_of(struct check *check, struct sampling sampling)
{
    sampling.event = (struct ibs_event){sampling.event.unit, .period = sampling.event.period};
    sampling.records = CONTROL_RECORDS;
    sampling.counted = COUNT_ALL;
    return sample(check, sampling);
}

/*
 * The work for one sample is measured, not taken from the period. How many instructions a fetch brings differs from
 * core to core, and a part whose period is too long must not hide a leak as well.
 */
struct batch sample_for_leaks(struct check *check, struct sampling sampling)
{
    sampling.event.period = units[sampling.event.unit].samples_ops ? DROPPED_OP_PERIOD : DROPPED_FETCH_PERIOD;
    struct batch control = control_of(check, sampling);
    uint64_t period_ops = max_u64(sampling.event.period, control.ran ? ops_per_record(&control) : 0);
    sampling.ops = period_ops * LEAK_PERIODS * check->scale;
    return sample(check, sampling);
}

struct batch expect_drops(struct check *check, struct sampling sampling)
{
    struct batch batch = sample_for_leaks(check, sampling);
    expect_quiet_discards(check, &batch, LEAK_PERIODS);

    sample(check, (struct sampling){sampling.program, .event.unit = sampling.event.unit, .records = 6,
                                    .counted = COUNT_PROGRAM, .code_half = sampling.code_half,
                                    .data_half = sampling.data_half});
    return batch;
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

static void filter_l3_misses(struct check *check, enum ibs_unit unit, enum kernel cold, enum kernel hot)
{
    struct sampling misses = {cold, "passed", .event = {unit, .l3missonly = true}};
    expect_passes(check, misses, false);
    expect_drops(check, (struct sampling){hot, .event = misses.event});
}

static void op_l3_filter_works(struct check *check)
{
    filter_l3_misses(check, UNIT_OP, KERNEL_check_cold, KERNEL_check_loads);
}

static void fetch_l3_filter_works(struct check *check)
{
    filter_l3_misses(check, UNIT_FETCH, KERNEL_check_half_cold_code, KERNEL_check_fetches);
}

static struct sampling slower_than(struct sampling sampling, const char *label, uint64_t cycles)
{
    bool of_loads = units[sampling.event.unit].terms[TERM_LDLAT];
    *(of_loads ? &sampling.event.ldlat : &sampling.event.fetchlat) =
        (uint32_t)min_u64(round_up(max_u64(cycles, 1), LATENCY_STEP), of_loads ? LDLAT_MAX : FETCHLAT_MAX);
    sampling.label = label;
    return sampling;
}

/* A threshold just above the median shows one that is a step too low, whatever the board's latency is. */
static void filter_latencies(struct check *check, struct sampling cold, enum kernel hot, struct bits latency)
{
    struct batch control = control_of(check, cold);
    uint64_t median = median_of(check, &control, latency);
    expect_passes(check, slower_than(cold, "over_128", LATENCY_STEP), false);
    expect_passes(check, slower_than(cold, "over_median", median), true);
    expect_passes(check, slower_than(cold, "over_most", LDLAT_MAX), true);
    cold.program = hot;
    expect_drops(check, slower_than(cold, NULL, LATENCY_STEP));
}

static void load_latency_filter_works(struct check *check)
{
    filter_latencies(check, (struct sampling){.program = KERNEL_check_cold}, KERNEL_check_loads, OF(DC_MISS_LAT));
}

static bool missed_a_cache(const struct ibs_cpu *cpu, const struct sample *sample)
{
    return fetch_status_valid(cpu, &sample->fetch) && (sample->fetch.ctl & (FETCH_CTL_L2_MISS | FETCH_CTL_L3_MISS));
}

static void fetch_latency_filter_works(struct check *check)
{

    filter_latencies(check, (struct sampling){KERNEL_check_cold_code, .event.unit = UNIT_FETCH}, KERNEL_check_fetches,
                     (struct bits){FIELD_FETCH_LAT, .valid = missed_a_cache});
}

/* No call is longer than a period, so that each record draws its half afresh. */
static void filter_halves(struct check *check, enum ibs_unit unit)
{
    struct sampling both = {KERNEL_check_fetches, "high",
                            .event = {unit, .period = HALVES_PERIOD, .exclude_user = true}, .code_half = HALF_BOTH,
                            .call_ops = HALVES_PERIOD};
    expect_passes(check, both, false);

    both.label = "low";
    both.event = (struct ibs_event){unit, HALVES_PERIOD, .exclude_kernel = true};
    expect_passes(check, both, false);
    expect_drops(check, (struct sampling){KERNEL_check_fetches, .event = both.event, .code_half = HALF_HIGH});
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
    uint32_t ctl2 = units[event->unit].ctl2_msr;
    register_write(check, ctl2, CTL2_DIS);
    check->sampler->cpu->wait_us(DRAIN_US);
    restart_unit(check, event->period, 0);
    if (stays_quiet(check, "no sample while Dis is set, though En is")) {
        register_write(check, ctl2, 0);
        work_until_valid(check);
    }
}

void dis_stops_the_units(struct check *check)
{
    FOR_EACH_BIT (unit, check_units(check)) {
        with_polled_unit(check, (struct sampling){KERNEL_check_fetches, .event.unit = unit}, toggle_dis);
    }
}

static const struct check_info checks[] = {
    {"filter.bits", "Each filter control that the CPU advertises reads back", KIND_RULE, FROM_LINUX, CAP_ZEN4,
     .run = controls_read_back},
    {"filter.l3miss", "l3missonly passes loads from DRAM, and drops hits and register ops with no NMI", KIND_RULE,
     FROM_LINUX, CAP_OP_SAM | CAP_ZEN4, RULES_OF_FILTERS, .run = op_l3_filter_works},
    {"filter.ldlat", "ldlat passes loads slower than its threshold, and drops faster ones with no NMI", KIND_RULE,
     FROM_LINUX, CAP_OP_SAM | CAP_LDLAT, RULES_OF_FILTERS, .run = load_latency_filter_works, .schedule = WITH_QUIET_CCX,
     ABOUT(FIELD_LD_LAT_EN)},
    {"filter.bit63", "The op unit drops the excluded half of the address space with no NMI, and keeps the other",
     KIND_RULE, FROM_ZEN6, CAP_OP_SAM | CAP_BIT63_FILTER, RULES_OF_FILTERS, .run = op_address_filter_works,
     ABOUT(FIELD_OP_DROP_SET, FIELD_OP_DROP_CLEAR)},
    {"filter.fetchl3", "l3missonly passes fetches that missed L3, and drops the rest with no NMI", KIND_RULE,
     FROM_LINUX, CAP_FETCH_SAM | CAP_ZEN4, RULES_OF_FILTERS, .run = fetch_l3_filter_works},
    {"filter.fetchlat", "fetchlat passes fetches slower than its threshold, and drops faster ones with no NMI",
     KIND_RULE, FROM_ZEN6, CAP_FETCH_SAM | CAP_FETCHLAT, RULES_OF_FILTERS, .run = fetch_latency_filter_works,
     .schedule = WITH_QUIET_CCX},
    {"filter.fetch63", "The fetch unit drops the excluded half of the address space with no NMI, and keeps the other",
     KIND_RULE, FROM_ZEN6, CAP_FETCH_SAM | CAP_BIT63_FILTER, RULES_OF_FILTERS, .run = fetch_address_filter_works,
     ABOUT(FIELD_FETCH_DROP_SET, FIELD_FETCH_DROP_CLEAR)},
    {"filter.dis", "Dis stops a unit whose En stays set, and clearing it lets the unit go on", KIND_RULE, FROM_ZEN6,
     CAP_DIS, .run = dis_stops_the_units},
};

const struct check_group filter_group = {"filter", "The other hardware filters, and the Dis bit", checks,
                                         COUNT_OF(checks)};
