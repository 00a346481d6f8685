/* One CPU against the others, from the roll call. */
#include "lib/check/judge.h"
#include "lib/check/roll_call.h"
#include "lib/check/table.h"

#define RATE_SPREAD_PERCENT 200U

/* A node without memory of its own, on a faster core, may well take three times the cycles. */
#define LATENCY_SPREAD_PERCENT 500U

struct vote {
    unsigned peers; /* the CPU itself among them */
    unsigned opposed;
    unsigned opponent; /* the first of those */
};

static void cast(struct vote *vote, unsigned peer, bool agrees)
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

static void compare_caps(const struct roll_call *roll, unsigned cpu, struct finding *finding)
{
    const struct cpu_report *own = &roll->reports[cpu];
    struct vote vote = {0};
    for (unsigned other = 0; other < roll->board->cpu_count; other++) {
        const struct cpu_report *report = &roll->reports[other];
        if (report->visited && report->ibs.signature == own->ibs.signature && report->core_type == own->core_type) {
            cast(&vote, other, report->ibs.caps == own->ibs.caps);
        }
    }
    if (outvoted(vote)) {
        char expected[EXPECTED_SIZE];
        text_format(expected, sizeof expected, "capabilities 0x%08x, as cpu %u has",
                    roll->reports[vote.opponent].ibs.caps, vote.opponent);
        finding_broken(finding, expected, "0x%08x; %u of %u like CPUs differ from it", roll->reports[cpu].ibs.caps,
                       vote.opposed, vote.peers);
    }
}

static void compare_route(const struct roll_call *roll, unsigned cpu, struct finding *finding)
{
    const struct outcome *route = &roll->reports[cpu].route;
    if (route->verdict != VERDICT_PASS) {
        finding_broken(finding, "IBS_CTL names a free extended LVT entry", "%s", route->cause);
    }
}

static void compare_records(const struct roll_call *roll, unsigned cpu, struct finding *finding)
{
    *finding = roll->reports[cpu].sampling;
}

/* A CPU is an outlier if it lies beyond `percent` of at least half the CPUs that were measured, either way. */
static void compare_measure(const struct roll_call *roll, unsigned cpu, enum measure measure, unsigned percent,
                            const char *unit, struct finding *finding)
{
    struct vote vote = {0};
    uint64_t own = roll->reports[cpu].measures[measure];
    for (unsigned other = 0; other < roll->board->cpu_count; other++) {
        uint64_t theirs = roll->reports[other].measures[measure];
        if (theirs) {
            cast(&vote, other, PERCENT * max_u64(own, theirs) <= percent * min_u64(own, theirs));
        }
    }
    if (!own) {
        finding_skipped(finding, "no figure: see cpus.records");
    } else if (outvoted(vote)) {
        char expected[EXPECTED_SIZE];
        text_format(expected, sizeof expected, "about %lu %s, as on cpu %u",
                    roll->reports[vote.opponent].measures[measure], unit, vote.opponent);
        finding_broken(finding, expected, "%lu %s; %u of %u CPUs differ", own, unit, vote.opposed, vote.peers);
    }
}

static void compare_rate(const struct roll_call *roll, unsigned cpu, struct finding *finding)
{
    compare_measure(roll, cpu, MEASURE_RATE, RATE_SPREAD_PERCENT, "instructions per sample", finding);
}

static void compare_latency(const struct roll_call *roll, unsigned cpu, struct finding *finding)
{
    compare_measure(roll, cpu, MEASURE_LATENCY, LATENCY_SPREAD_PERCENT, "cycles", finding);
}

static void compare_mark(const struct roll_call *roll, unsigned cpu, struct finding *finding)
{
    if (!roll->marked) {
        finding_skipped(finding, "the boot CPU's OP_CTL cannot be written");
    } else if (cpu != roll->board->boot_cpu && roll->reports[cpu].saw_mark) {
        finding_broken(finding, "an OP_CTL of its own", "it holds the period that cpu %u wrote to its own",
                       roll->board->boot_cpu);
    }
}

static const struct check checks[] = {
    {"cpus.caps", "Every CPU answers, and cores of one kind have the same capabilities", KIND_RULE, FROM_LINUX,
     .suspect = "firmware that left CPUs with different microcode or options, then silicon", .compare = compare_caps},
    {"cpus.route", "Every CPU's IBS_CTL names a free extended LVT entry", KIND_RULE, FROM_LINUX, CAP_OP_SAM,
     .suspect = "firmware, which sets up each CPU", .compare = compare_route},
    {"cpus.records", "Every CPU takes samples, and they agree with their instructions", KIND_RULE, FROM_REGISTERS,
     CAP_OP_SAM, .suspect = "that core; run `check -C` on it for the whole suite", .compare = compare_records},
    {"cpus.rate", "No CPU samples the same loop far more or less often than the rest", KIND_TREND, FROM_WORKLOAD,
     CAP_OP_SAM | CAP_OP_CNT, .compare = compare_rate},
    {"cpus.latency", "No CPU's DRAM latency is five times that of the rest, or a fifth", KIND_TREND, FROM_WORKLOAD,
     CAP_OP_SAM, .compare = compare_latency},
    {"cpus.private", "What one thread writes to OP_CTL, no other thread sees", KIND_RULE, FROM_LINUX, CAP_OP_SAM,
     .compare = compare_mark},
};

const struct check_group cpus_group = {"cpus", "Every CPU against the others, in one short visit each", checks,
                                       COUNT_OF(checks)};
