/* One CPU against the others, from the roll call. */
#include "lib/check/judge.h"
#include "lib/check/roll_call.h"
#include "lib/check/table.h"

typedef bool report_test(const struct cpu_report *own, const struct cpu_report *other);

struct vote {
    unsigned peers; /* the CPU itself among them */
    unsigned opposed;
    unsigned opponent; /* the first of those */
};

static struct vote take_vote(const struct roll_call *roll, unsigned cpu, report_test *is_peer, report_test *agrees)
{
    struct vote vote = {0};
    const struct cpu_report *own = &roll->reports[cpu];
    for (unsigned other = 0; other < roll->board->cpu_count; other++) {
        const struct cpu_report *report = &roll->reports[other];
        if (report->visited && is_peer(own, report)) {
            vote.peers++;
            if (!agrees(own, report) && !vote.opposed++) {
                vote.opponent = other;
            }
        }
    }
    return vote;
}

/* In a tie nobody can tell which half is right, so both are named. */
static bool outvoted(struct vote vote)
{
    return vote.opposed && 2 * vote.opposed >= vote.peers;
}

static bool same_kind_of_core(const struct cpu_report *own, const struct cpu_report *other)
{
    return own->ibs.signature == other->ibs.signature && own->core_type == other->core_type;
}

static bool same_caps(const struct cpu_report *own, const struct cpu_report *other)
{
    return own->ibs.caps == other->ibs.caps;
}

static void compare_caps(const struct roll_call *roll, unsigned cpu, struct finding *finding)
{
    struct vote vote = take_vote(roll, cpu, same_kind_of_core, same_caps);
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

static bool has_rate(const struct cpu_report *own, const struct cpu_report *other)
{
    (void)own;
    return other->ops_per_record;
}

/* Within a factor of 7/4, either way. */
static bool similar_rate(const struct cpu_report *own, const struct cpu_report *other)
{
    return 4 * max_u64(own->ops_per_record, other->ops_per_record) <=
           7 * min_u64(own->ops_per_record, other->ops_per_record);
}

static void compare_rate(const struct roll_call *roll, unsigned cpu, struct finding *finding)
{
    struct vote vote = take_vote(roll, cpu, has_rate, similar_rate);
    if (!roll->reports[cpu].ops_per_record) {
        finding_skipped(finding, "no rate: see cpus.records");
    } else if (outvoted(vote)) {
        char expected[EXPECTED_SIZE];
        text_format(expected, sizeof expected, "about %lu instructions per sample, as on cpu %u",
                    roll->reports[vote.opponent].ops_per_record, vote.opponent);
        finding_broken(finding, expected, "%lu; %u of %u CPUs differ from it", roll->reports[cpu].ops_per_record,
                       vote.opposed, vote.peers);
    }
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
    {"cpus.private", "What one thread writes to OP_CTL, no other thread sees", KIND_RULE, FROM_LINUX, CAP_OP_SAM,
     .compare = compare_mark},
};

const struct check_group cpus_group = {"cpus", "Every CPU against the others, in one short visit each", checks,
                                       COUNT_OF(checks)};
