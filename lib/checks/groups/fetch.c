/* The fetch unit. Fetching is speculative and runs ahead of the loop, so most of these are trends. */
#include "lib/checks/expect.h"
#include "lib/checks/registers.h"
#include "lib/checks/table.h"

#define PERIOD       4096U
#define BOTH_RECORDS 20U
#define BOTH_PERIOD  512U

#define RANDOM_STARTS       64U
#define RANDOM_LENGTHS      16U
#define RANDOM_CARRY_ONE_IN 5U

/* Enough to show an address that is wrong once in 100, in all but 1 run of 50. */
#define ADDRESS_RECORDS 200U

#define PRESET_LEFT     256U
#define PRESET_OPS      (128 * KIB)
#define PRESET_ATTEMPTS 8U

/* Of a hit, and of a page walk that finds its tables in the caches. */
#define HIT_CYCLES_MAX    255U
#define REFILL_CYCLES_MAX 2047U

/* Between them, these move each bit of a line's offset in its page. */
#define COPY_OFFSET(i) ((i) % 2 ? 0x540U : 0xA80U)

static struct seen fetches(struct check *check, struct sampling sampling)
{
    sampling.event.unit = UNIT_FETCH;
    return sample(check, sampling);
}

static bool has_status(const struct ibs_cpu *cpu, const struct sample *sample)
{
    return fetch_status_valid(cpu, &sample->fetch);
}

static bool completed(const struct ibs_cpu *cpu, const struct sample *sample)
{
    return has_status(cpu, sample) && (sample->fetch.ctl & FETCH_CTL_COMP);
}

static bool has_l3_status(const struct ibs_cpu *cpu, const struct sample *sample)
{
    return completed(cpu, sample) && cpu_has(cpu, CAP_ZEN4);
}

static bool is_translated(const struct ibs_cpu *cpu, const struct sample *sample)
{
    (void)cpu;
    return sample->fetch.ctl & FETCH_CTL_PHY_ADDR_VALID;
}

static const struct bits latency = {"Lat", IN_REGISTER(fetch.ctl, FETCH_CTL_LAT), .valid = completed};

static void unit_samples(struct check *check)
{
    fetches(check, (struct sampling){"check_fetches", .records = 8, .counted = COUNT_ALL});
}

static void addresses_lie_in_the_loop(struct check *check)
{
    for (enum half half = HALF_LOW; half <= HALF_HIGH; half++) {
        struct seen seen =
            fetches(check, (struct sampling){"check_far_jumps", .records = ADDRESS_RECORDS / check->scale,
                                             .counted = COUNT_ALL, .code_half = half});
        if (seen.ran && 2 * seen.in_program <= seen.records) {
            check_unlikely(check, "FETCH_LINAD in the loop in most records (check_far_jumps)", "it is in %lu of %lu",
                           seen.in_program, seen.records);
        }
    }
    expect_right(check, FIELD_BIT(FIELD_FETCH_LINEAR));
}

static void copy_cold_code(struct check *check)
{
    const struct board_memory *memory = &check->suite->memory;
    for (unsigned i = 0; i < memory->spread_count; i++) {
        copy_program(check, "check_cold_itlb", memory->spread[i].region.physical + COPY_OFFSET(i));
    }
}

/* A hit in the op cache needs no translation, so this code drops its own. */
static void physical_address_is_right(struct check *check)
{
    static const struct bits valid = {"PhyAddrValid", IN_REGISTER(fetch.ctl, FETCH_CTL_PHY_ADDR_VALID)};
    static const struct bits address = {"FETCH_PHYSAD", IN_REGISTER(fetch.phys_addr, UINT64_MAX)};
    const struct board_memory *memory = &check->suite->memory;
    struct seen seen = fetches(check, (struct sampling){.program = "check_cold_itlb"});
    skip_if_hidden(check, &seen, &address, &valid);
    expect_some(check, &seen, &valid, IS(1));
    for (unsigned i = 0; i < memory->spread_count; i++) {
        fetches(check,
                (struct sampling){"check_cold_itlb", .code_copy = memory->spread[i].region.physical + COPY_OFFSET(i)});
    }
    expect_right(check, FIELD_BIT(FIELD_FETCH_PHYSICAL));
}

static void doubling_halves(struct check *check)
{
    struct sampling sampling = {"check_fetches", "work", .event.period = PERIOD, .records = SPACING_RECORDS,
                                .counted = COUNT_ALL};
    struct seen once = fetches(check, sampling);
    sampling.event.period *= 2;
    struct seen twice = fetches(check, sampling);
    check_figure(check, "ops_per_sample=%lu", ops_per_record(&once));
    expect_spacing(check, &once, &twice, BETWEEN(135, 300), "work per sample at twice the period, against before");
}

static bool missed_the_cache(const struct ibs_cpu *cpu, const struct sample *sample)
{
    return completed(cpu, sample) && (cpu_has_erratum(cpu, ERRATUM_1238) || (sample->fetch.ctl & FETCH_CTL_IC_MISS));
}

/* A hit in the op cache may show no latency at all. */
static void fetches_complete(struct check *check)
{
    static const struct bits complete = {"Comp", IN_REGISTER(fetch.ctl, FETCH_CTL_COMP)};
    const struct bits miss_latency = {latency.name, latency.offset, latency.mask, .valid = missed_the_cache};
    struct seen hot = fetches(check, (struct sampling){"check_fetches", "hot", .records = 24});
    struct seen cold = fetches(check, (struct sampling){.program = "check_cold_code"});
    expect_ever(check, &hot, &complete, true);
    expect_most(check, &hot, &complete, IS(1));
    expect_most(check, &hot, &latency, BETWEEN(0, HIT_CYCLES_MAX));
    expect_some(check, &cold, &miss_latency, AT_LEAST(1));
}

/* Each flag is set in some fetch of the cold code, and clear in most of a steady loop. */
static struct seen expect_misses(struct check *check, const char *cold_program, const struct bits *flags, size_t count)
{
    struct seen cold = fetches(check, (struct sampling){cold_program, .label = "cold"});
    struct seen hot = fetches(check, (struct sampling){"check_fetches", .label = "hot"});
    for (size_t i = 0; i < count; i++) {
        expect_some(check, &cold, &flags[i], IS(1));
        expect_most(check, &hot, &flags[i], IS(0));
    }
    return cold;
}

static void flushed_code_misses(struct check *check)
{
    static const struct bits flags[] = {
        {"IcMiss", IN_REGISTER(fetch.ctl, FETCH_CTL_IC_MISS), .valid = completed},
        {"FetchOcMiss", IN_REGISTER(fetch.ctl, FETCH_CTL_OC_MISS), .valid = has_l3_status},
        {"FetchL3Miss", IN_REGISTER(fetch.ctl, FETCH_CTL_L3_MISS), .valid = has_l3_status},
    };
    expect_misses(check, "check_cold_code", flags, COUNT_OF(flags));
}

static void flushed_code_misses_l2(struct check *check)
{
    static const struct bits flag = {"L2Miss", IN_REGISTER(fetch.ctl, FETCH_CTL_L2_MISS), .valid = completed};
    expect_misses(check, "check_cold_code", &flag, 1);
}

static void dropped_translation_misses(struct check *check)
{
    static const struct bits flag = {"L1TlbMiss", IN_REGISTER(fetch.ctl, FETCH_CTL_L1_TLB_MISS), .valid = has_status};
    expect_misses(check, "check_cold_itlb", &flag, 1);
}

static bool was_refilled(const struct ibs_cpu *cpu, const struct sample *sample)
{
    return cpu_has(cpu, CAP_FETCH_CTL_EXTD) && has_status(cpu, sample) && (sample->fetch.ctl & FETCH_CTL_L2_TLB_MISS);
}

static void dropped_translation_is_refilled(struct check *check)
{
    static const struct bits flag = {"L2TlbMiss", IN_REGISTER(fetch.ctl, FETCH_CTL_L2_TLB_MISS), .valid = has_status};
    static const struct bits refill = {"IbsItlbRefillLat", IN_REGISTER(fetch.extd_ctl, FETCH_EXTD_CTL_ITLB_REFILL_LAT),
                                       .valid = was_refilled};
    struct seen cold = expect_misses(check, "check_cold_itlb", &flag, 1);
    expect_most(check, &cold, &refill, BETWEEN(1, REFILL_CYCLES_MAX));
}

/* Coalesced 4K pages count as 4K: they are code 3, or under erratum 1347 code 1, which moves the others up. */
static uint64_t page_code(const struct ibs_cpu *cpu, const struct sample *sample)
{
    uint64_t code = field_get(sample->fetch.ctl, FETCH_CTL_L1_TLB_PG_SZ);
    if (cpu_has_erratum(cpu, ERRATUM_1347)) {
        return code - (code > 0);
    }
    return code == PAGE_CODE_COALESCED ? PAGE_CODE_4K : code;
}

static void copy_to_gigabyte(struct check *check)
{
    const struct region *gigabyte = &check->suite->memory.gigabyte.region;
    if (gigabyte->bytes) {
        copy_program(check, "check_cold_itlb", gigabyte->physical + OWN_CODE_OFFSET);
    }
}

/*
 * The TLB may hold a page in smaller pieces (AMD's manual, 13.3.2), but hardly a gigabyte in 4K pieces. AMD lists
 * erratum 1347 for Milan alone, and does not say that the same core is free of it elsewhere.
 */
static void page_size_is_told(struct check *check)
{
    static const struct bits size = {"L1TlbPgSz", .valid = is_translated, .read = page_code};
    const struct region *gigabyte = &check->suite->memory.gigabyte.region;
    bool either = check->ibs.generation == GENERATION_ZEN3 && !cpu_has_erratum(&check->ibs, ERRATUM_1347);
    struct seen seen = fetches(check, (struct sampling){.program = "check_cold_itlb"});
    expect_most(check, &seen, &size, BETWEEN(PAGE_CODE_4K, PAGE_CODE_4K + either));

    seen = fetches(check, (struct sampling){"check_cold_itlb", .code_pages = PAGES_2M});
    expect_most(check, &seen, &size, BETWEEN(PAGE_CODE_4K, PAGE_CODE_2M + either));
    if (gigabyte->bytes && !portion_of(check, &seen, &size, AT_LEAST(PAGE_CODE_2M)).count) {
        seen = fetches(check, (struct sampling){"check_cold_itlb", .code_pages = PAGES_1G,
                                                .code_copy = gigabyte->physical + OWN_CODE_OFFSET});
        expect_most(check, &seen, &size, AT_LEAST(PAGE_CODE_2M));
    }
}

static void watch_count(struct check *check)
{
    uint64_t ctl = 0;
    restart_unit(check, FETCH_PERIOD_MAX, 0);
    work_for(check, PRESET_OPS);
    if (register_read(check, MSR_FETCH_CTL, &ctl) && !(ctl & (FETCH_CTL_CNT | FETCH_CTL_VAL))) {
        check_wrong(check, "Cnt moves", "FETCH_CTL is 0x%lx after %lu instructions", ctl, PRESET_OPS);
    }
    uint64_t near_the_end = field_make((FETCH_PERIOD_MAX - PRESET_LEFT) / PERIOD_STEP, FETCH_CTL_CNT);
    for (unsigned attempt = 0; attempt < PRESET_ATTEMPTS; attempt++) {
        if (!restart_unit(check, FETCH_PERIOD_MAX, near_the_end) || valid_after(check, PRESET_OPS)) {
            return;
        }
    }
    check_unlikely(check, "a sample soon after a start near the end of the longest period",
                   "none in %lu instructions, %u times over", PRESET_OPS, PRESET_ATTEMPTS);
}

static void count_runs(struct check *check)
{
    register_walk(check, MSR_FETCH_CTL, FETCH_CTL_CNT);
    with_polled_unit(check,
                     (struct sampling){"check_fetches", .event = {.unit = UNIT_FETCH, .period = FETCH_PERIOD_MAX}},
                     watch_count);
}

/* FreeBSD's tests once got nothing from a first event at this period, so that is only a warning. */
static void shortest_period_samples(struct check *check)
{
    struct seen seen = fetches(check, (struct sampling){"check_fetches", .event.period = FETCH_PERIOD_MIN, .records = 8,
                                                        .counted = COUNT_ALL, .ops = PRESET_OPS});
    if (seen.ran && !seen.records) {
        check_unlikely(check, "records at period 16", "none in %lu instructions", seen.ops);
    }
}

/* What Cnt reads after one short call. */
static uint64_t count_after_a_call(struct check *check, bool rand_en)
{
    uint64_t ctl = 0;
    check->current.request.plan.events[UNIT_FETCH].rand_en = rand_en;
    restart_unit(check, FETCH_PERIOD_MAX, 0);
    work_for(check, 1);
    register_read(check, MSR_FETCH_CTL, &ctl);
    return field_get(ctl, FETCH_CTL_CNT);
}

/*
 * The four random bits cannot be read, and a front end's own noise moves a first sample as much as they do. But they
 * are a head start, which carries into Cnt in 47 of 100 starts, and the noise is the same with them and without.
 */
static void compare_head_starts(struct check *check)
{
    unsigned starts = RANDOM_STARTS * check->scale;
    uint64_t with = 0;
    uint64_t without = 0;
    for (unsigned start = 0; start < starts; start++) {
        bool first = start / RANDOM_LENGTHS % 2;
        check->current.call.iterations = 1 + start % RANDOM_LENGTHS;
        *(first ? &with : &without) += count_after_a_call(check, first);
        *(first ? &without : &with) += count_after_a_call(check, !first);
    }
    check_figure(check, "Cnt_with=%lu Cnt_without=%lu starts=%u", with, without, starts);
    if (!without) {
        check_skip(check, "Cnt does not move");
    } else if (with < without + starts / RANDOM_CARRY_ONE_IN) {
        check_unlikely(check, "Cnt higher by about one half with RandEn than without, after the same work",
                       "over %u starts it adds up to %lu with, and %lu without", starts, with, without);
    }
}

static void rand_en_gives_a_head_start(struct check *check)
{
    with_polled_unit(check,
                     (struct sampling){"check_far_jumps", .event = {.unit = UNIT_FETCH, .period = FETCH_PERIOD_MAX},
                                       .same_calls = true},
                     compare_head_starts);
}

struct spans {
    uint64_t first_tsc[UNIT_COUNT], last_tsc[UNIT_COUNT];
};

static bool note_time(void *context, const struct record *record)
{
    struct spans *spans = context;
    spans->first_tsc[record->unit] =
        spans->first_tsc[record->unit] ? spans->first_tsc[record->unit] : record->sample->tsc;
    spans->last_tsc[record->unit] = record->sample->tsc;
    return true;
}

/* A unit whose buffer is full is not re-armed, so a starved one would catch up then. The times tell. */
static void both_units_run(struct check *check)
{
    struct spans spans = {0};
    struct outcome outcome = {0};
    struct yield yield;
    if (!prepare(check, (struct sampling){"check_every", .records = BOTH_RECORDS})) {
        return;
    }
    struct request request = check->current.request;
    request.plan.events[UNIT_FETCH] = (struct ibs_event){UNIT_FETCH, BOTH_PERIOD, .rand_en = true};
    request.wanted[UNIT_FETCH] = request.wanted[UNIT_OP];
    request.observe = note_time;
    request.observer = &spans;
    sampler_run(&check->sampler, &request, &yield, &outcome);
    for (enum ibs_unit unit = 0; unit < UNIT_COUNT && check_outcome(check, &outcome); unit++) {
        enum ibs_unit other = unit == UNIT_OP ? UNIT_FETCH : UNIT_OP;
        if (yield.records[unit] < request.wanted[unit]) {
            check_unlikely(check, "records from both units", "%lu of %u from %s", yield.records[unit],
                           request.wanted[unit], unit_name(unit));
        } else if (yield.records[other] && spans.first_tsc[unit] > spans.last_tsc[other]) {
            check_unlikely(check, "records from both units, in turns", "none from %s until the other had its %lu",
                           unit_name(unit), yield.records[other]);
        }
    }
}

static const struct check_info checks[] = {
    {"fetch.sample", "The fetch unit samples, interrupts and re-arms", KIND_RULE, FROM_LINUX, CAP_FETCH_SAM,
     unit_samples, .gate_of = CAP_FETCH_SAM},
    {"fetch.linear", "Most fetch addresses lie in the running loop", KIND_TREND, FROM_WORKLOAD, CAP_FETCH_SAM,
     .run = addresses_lie_in_the_loop},
    {"fetch.physical", "FETCH_PHYSAD is what the address maps to, in each bit that the board's memory moves", KIND_RULE,
     FROM_REGISTERS, CAP_FETCH_SAM, physical_address_is_right, .before = copy_cold_code},
    {"fetch.period", "Twice the period gives half the samples", KIND_TREND, FROM_REGISTERS, CAP_FETCH_SAM,
     .run = doubling_halves},
    {"fetch.count", "Cnt reads back, runs, and ends the longest period from a written value", KIND_RULE, FROM_REGISTERS,
     CAP_FETCH_SAM, count_runs, .spoiled_by = ERRATUM_719},
    {"fetch.min", "The shortest period, 16, gives samples", KIND_TREND, FROM_LINUX, CAP_FETCH_SAM,
     .run = shortest_period_samples},
    {"fetch.complete", "Most fetches of a steady loop complete, and quickly; a miss takes some time", KIND_TREND,
     FROM_WORKLOAD, CAP_FETCH_SAM, fetches_complete, .company = WITH_QUIET_CORE},
    {"fetch.miss", "Flushed code misses the caches, and a steady loop does not", KIND_TREND, FROM_WORKLOAD,
     CAP_FETCH_SAM, flushed_code_misses, .spoiled_by = ERRATUM_1238, .company = WITH_QUIET_CORE},
    {"fetch.l2", "Flushed code has L2Miss, and a steady loop does not", KIND_TREND, FROM_WORKLOAD, CAP_FETCH_SAM,
     flushed_code_misses_l2, .since = GENERATION_ZEN1, .company = WITH_QUIET_CORE},
    {"fetch.tlb", "Code misses the instruction TLB after INVLPG, and a steady loop does not", KIND_TREND, FROM_WORKLOAD,
     CAP_FETCH_SAM, dropped_translation_misses, .company = WITH_QUIET_CORE},
    {"fetch.refill", "After INVLPG a fetch has L2TlbMiss and a refill latency, and a steady loop does not", KIND_TREND,
     FROM_WORKLOAD, CAP_FETCH_SAM, dropped_translation_is_refilled, .also_tests = CAP_FETCH_CTL_EXTD,
     .company = WITH_QUIET_CORE},
    {"fetch.pagesize", "L1TlbPgSz is no larger than the page, and is above 4K for a page of 2M or 1G", KIND_TREND,
     FROM_REGISTERS, CAP_FETCH_SAM, page_size_is_told, .since = GENERATION_ZEN1, .before = copy_to_gigabyte},
    {"fetch.random", "With RandEn, the count starts at a random 0 to 15", KIND_TREND, FROM_REGISTERS, CAP_FETCH_SAM,
     rand_en_gives_a_head_start, .spoiled_by = ERRATUM_719, .company = WITH_QUIET_CORE},
    {"fetch.both", "Both units make progress when they run at once", KIND_RULE, FROM_LINUX, BOTH_UNITS,
     .run = both_units_run},
};

const struct check_group fetch_group = {"fetch", "The fetch unit", checks, COUNT_OF(checks)};
