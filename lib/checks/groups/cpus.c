/* One CPU against the others, and all of them at once. */
#include "lib/checks/bits.h"
#include "lib/checks/registers.h"
#include "lib/checks/table.h"
#include "lib/ibs/filter.h"

#define RATE_PERIOD         8192U
#define RATE_SPREAD_PERCENT 200U

/* A node without memory of its own, on a faster core, may well take three times the cycles. */
#define LATENCY_SPREAD_PERCENT 500U

/* Periods that nothing else asks for, with En clear: the boot CPU's, and from the next on each CPU's. */
#define MARK 0xA5C3U

#define SIBLING_PERIODS 16U

#define CPUID_TOPOLOGY               0x80000026U
#define CPUID_TOPOLOGY_EBX_CORE_TYPE BITS(31, 28)

#define ABOUT_ONE_A_PERIOD BETWEEN(50, 200)

struct vote {
    unsigned peers; /* the CPU itself among them */
    unsigned opposed;
    const struct check *opponent; /* the first of those */
};

static void cast(struct vote *vote, const struct check *peer, bool agrees)
{
    vote->peers++;
    if (!agrees && !vote->opposed++) {
        vote->opponent = peer;
    }
}

/* In a tie nobody can tell which half is right, so both are named. */
static bool outvoted(struct vote vote)
{
    return vote.opposed && 2 * vote.opposed >= vote.peers;
}

static void read_core_type(struct check *check)
{
    const struct cpu_ops *cpu = check->cpu;
    bool has_leaf = cpu->cpuid(CPUID_EXTENDED_MAX, 0).eax >= CPUID_TOPOLOGY;
    check->measure = 1 + (has_leaf ? field_get(cpu->cpuid(CPUID_TOPOLOGY, 0).ebx, CPUID_TOPOLOGY_EBX_CORE_TYPE) : 0);
}

static void compare_caps(struct check *check)
{
    struct vote vote = {0};
    FOR_EACH_CPU (cpu, &check->suite->running) {
        const struct check *peer = check->suite->checks[cpu];
        if (peer->ibs.signature == check->ibs.signature && peer->measure == check->measure) {
            cast(&vote, peer, peer->ibs.caps == check->ibs.caps);
        }
    }
    if (outvoted(vote)) {
        char expected[SENTENCE_SIZE];
        text_format(expected, sizeof expected, "capabilities 0x%08x, as cpu %u has", vote.opponent->ibs.caps,
                    vote.opponent->number);
        check_wrong(check, expected, "0x%08x; %u of %u like CPUs differ from it", check->ibs.caps, vote.opposed,
                    vote.peers);
    }
}

static void route_is_usable(struct check *check)
{
    struct ibs_route route;
    struct outcome outcome = {0};
    if (!check->cpu->route(&route, &outcome)) {
        check_wrong(check, "IBS_CTL names a free extended LVT entry", "%s", outcome.cause);
    }
}

static void records_agree(struct check *check)
{
    sample(check, (struct sampling){.program = "check_mixed"});
    sample(check, (struct sampling){"stream_movnti_8", .records = 4});
    expect_right(check, FIELD_BIT(FIELD_RIP) | FIELD_BIT(FIELD_KIND) | FIELD_BIT(FIELD_LINEAR) |
                            FIELD_BIT(FIELD_PHYSICAL) | FIELD_BIT(FIELD_NMI) | FIELD_BIT(FIELD_BRANCH) |
                            FIELD_BIT(FIELD_TARGET) | FIELD_BIT(FIELD_STRMST));
}

/* A CPU is an outlier if it lies beyond `percent` of at least half the CPUs that were measured, either way. */
static void compare_measure(struct check *check, unsigned percent, const char *unit)
{
    struct vote vote = {0};
    uint64_t own = check->measure;
    FOR_EACH_CPU (cpu, &check->suite->running) {
        const struct check *peer = check->suite->checks[cpu];
        if (peer->measure) {
            cast(&vote, peer, PERCENT * max_u64(own, peer->measure) <= percent * min_u64(own, peer->measure));
        }
    }
    if (!own) {
        check_skip(check, "no figure: see cpus.records");
    } else if (outvoted(vote)) {
        char expected[SENTENCE_SIZE];
        text_format(expected, sizeof expected, "about %lu %s, as on cpu %u", vote.opponent->measure, unit,
                    vote.opponent->number);
        check_unlikely(check, expected, "%lu %s; %u of %u CPUs differ", own, unit, vote.opposed, vote.peers);
    }
}

static void measure_rate(struct check *check)
{
    struct seen seen =
        sample(check, (struct sampling){"check_adds", .event.period = RATE_PERIOD, .counted = COUNT_ALL});
    check->measure = seen.ran ? ops_per_record(&seen) : 0;
}

static void compare_rate(struct check *check)
{
    compare_measure(check, RATE_SPREAD_PERCENT, "instructions per sample");
}

static void measure_latency(struct check *check)
{
    struct seen seen = sample(check, (struct sampling){"check_cold", .records = 9});
    check->measure = median_of(check, &seen, &dram_latency);
}

static void compare_latency(struct check *check)
{
    compare_measure(check, LATENCY_SPREAD_PERCENT, "cycles");
}

static void write_controls(struct check *check, const uint64_t values[UNIT_COUNT])
{
    for (size_t unit = 0; unit < UNIT_COUNT; unit++) {
        const struct unit_layout *layout = &unit_layouts[unit];
        if (cpu_has_msr(&check->ibs, layout->ctl_msr)) {
            check->cpu->write_msr(layout->ctl_msr, values[unit] & (layout->settings | layout->count));
        }
    }
}

static void place_mark(struct check *check)
{
    for (size_t unit = 0; unit < UNIT_COUNT; unit++) {
        if (cpu_has_msr(&check->ibs, unit_layouts[unit].ctl_msr)) {
            check->cpu->read_msr(unit_layouts[unit].ctl_msr, &check->suite->saved_controls[unit]);
        }
    }
    write_controls(check, (uint64_t[]){MARK, MARK});
}

static void remove_mark(struct check *check)
{
    write_controls(check, check->suite->saved_controls);
}

static void expect_no_mark_but(struct check *check, uint64_t own)
{
    for (enum ibs_unit unit = 0; unit < UNIT_COUNT; unit++) {
        uint32_t msr = unit_layouts[unit].ctl_msr;
        uint64_t ctl = 0;
        if (!cpu_has_msr(&check->ibs, msr) || !register_read(check, msr, &ctl)) {
            continue;
        }
        uint64_t mark = control_period(unit, ctl) / PERIOD_STEP;
        if (mark != own && mark >= MARK && mark <= MARK + check_board(check)->cpu_count) {
            check_wrong(check, "control registers of its own", "its %s holds the period that cpu %lu wrote to its own",
                        ibs_register_find(msr)->name, mark == MARK ? check_board(check)->boot_cpu : mark - MARK - 1);
        }
    }
}

/* One at a time, only the boot CPU can leave a mark for the others to see. */
static void controls_are_private(struct check *check)
{
    uint64_t own = MARK + 1 + check->number;
    if (check->number != check_board(check)->boot_cpu) {
        expect_no_mark_but(check, 0);
    }
    if (check->suite->together && check_meet(check)) {
        write_controls(check, (uint64_t[]){own, own});
        if (check_meet(check)) {
            expect_no_mark_but(check, own);
        }
        check_meet(check);
    }
}

/* Each CPU runs at addresses of its own, so another's record is one that the oracle cannot explain. */
static void all_sample_at_once(struct check *check)
{
    check_meet(check);
    sample(check, (struct sampling){"check_mixed", .records = 96, .pauses = true});
    expect_right(check, FIELD_BIT(FIELD_RIP) | FIELD_BIT(FIELD_NMI));
    check_meet(check);
}

/* Only the program's ops are counted, so records of other code may make up for too few, and never are too many. */
static void expect_own_rate(struct check *check, const struct seen *seen)
{
    if (seen->ran) {
        uint64_t records = min_u64(seen->records, max_u64(seen->in_program, seen->ops / seen->event.period));
        expect_ratio(check, seen->event.period, seen->ops / max_u64(records, 1), ABOUT_ONE_A_PERIOD,
                     "samples, against ops / period");
    }
}

/* In turn, one has a long period and the other a short one, first with a filter that drops all its work. */
static void siblings_keep_apart(struct check *check)
{
    const struct ibs_event unfiltered = {.period = RATE_PERIOD / 4};
    const struct ibs_event filtered = {.period = unfiltered.period,
                                       .strmst = check_has(check, CAP_STRMST),
                                       .l3missonly = check_has(check, CAP_ZEN4) && !check_has(check, CAP_STRMST)};
    for (int turn = 0; turn < 4 && check_meet(check); turn++) {
        struct sampling sampling = {"check_loads", .event.period = RATE_PERIOD, .periods = SIBLING_PERIODS,
                                    .pauses = true};
        if ((check->number < check->partner->number) == turn % 2) {
            sampling.event = turn < 2 ? filtered : unfiltered;
            sampling.periods *= 4;
        }
        struct seen seen = sample(check, sampling);
        if (!event_is_filtered(&sampling.event)) {
            expect_own_rate(check, &seen);
        }
    }
    expect_right(check, FIELD_BIT(FIELD_CONTROL) | FIELD_BIT(FIELD_FILTER));
    check_meet(check);
}

static void sampling_survives_load(struct check *check)
{
    check_meet(check);
    struct seen seen = sample(
        check, (struct sampling){"stream_movntdq_16", .event.period = RATE_PERIOD, .periods = 48, .pauses = true});
    expect_own_rate(check, &seen);
    check_meet(check);
}

/* The unit is started once, and the CPU halts after each call of about a period. */
static void sampling_survives_a_halt(struct check *check)
{
    struct seen seen = sample(check, (struct sampling){"check_mixed", .event.period = RATE_PERIOD, .periods = 16,
                                                       .call_ops = RATE_PERIOD, .halts = true});
    expect_own_rate(check, &seen);
}

static const struct check_info checks[] = {
    {"cpus.caps", "Every CPU answers, and cores of one kind have the same capabilities", KIND_RULE, FROM_LINUX, 0,
     read_core_type, .suspect = "firmware that left CPUs with different microcode or options, then silicon",
     .across_cpus = true, .conclude = compare_caps},
    {"cpus.route", "Every CPU's IBS_CTL names a free extended LVT entry", KIND_RULE, FROM_LINUX, CAP_OP_SAM,
     route_is_usable, .suspect = "firmware, which sets up each CPU", .across_cpus = true},
    {"cpus.records", "Every CPU takes samples, and they agree with their instructions", KIND_RULE, FROM_REGISTERS,
     CAP_OP_SAM, records_agree, .suspect = "that core", .across_cpus = true},
    {"cpus.rate", "No CPU samples the same loop far more or less often than the rest", KIND_TREND, FROM_WORKLOAD,
     CAP_OP_SAM | CAP_OP_CNT, measure_rate, .across_cpus = true, .conclude = compare_rate},
    {"cpus.latency", "No CPU's DRAM latency is five times that of the rest, or a fifth", KIND_TREND, FROM_WORKLOAD,
     CAP_OP_SAM, measure_latency, .company = WITH_QUIET_CCX, .across_cpus = true, .conclude = compare_latency},
    {"cpus.private", "What one thread writes to OP_CTL or FETCH_CTL, no other thread sees", KIND_RULE, FROM_LINUX,
     CAP_OP_SAM, controls_are_private, .across_cpus = true, .before = place_mark, .after = remove_mark},
    {"cpus.together", "When all threads sample at once, none gets another's records or loses an NMI", KIND_RULE,
     FROM_LINUX, CAP_OP_SAM, all_sample_at_once, .company = WITH_ALL},
    {"cpus.siblings", "Two threads of a core with different filters and periods do not disturb each other", KIND_RULE,
     FROM_LINUX, CAP_OP_SAM | CAP_OP_CNT, siblings_keep_apart, .company = WITH_SIBLING},
    {"cpus.load", "Sampling keeps its rate while every CPU streams to memory", KIND_RULE, FROM_WORKLOAD,
     CAP_OP_SAM | CAP_OP_CNT, sampling_survives_load, .company = WITH_ALL},
    {"cpus.halt", "Sampling goes on after a halt and a wake-up", KIND_RULE, FROM_LINUX, CAP_OP_SAM | CAP_OP_CNT,
     sampling_survives_a_halt, .suspect = "silicon or microcode: the unit's state across a sleep"},
};

const struct check_group cpus_group = {"cpus", "Every CPU against the others, and all at once", checks,
                                       COUNT_OF(checks)};
