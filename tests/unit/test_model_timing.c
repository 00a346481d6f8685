/* The errata that add, lose or move tags, records and interrupts. Each measure is taken on a healthy core too. */
#include "tests/model/ibs/pmc.h"
#include "tests/unit/model/rig.h"

#include <math.h>
#include <stdio.h>

#define N      MOST_RECORDS
#define PERIOD 512
#define STARTS 2000

#define SELECT_0          0xC0010200u
#define COUNT_0           0xC0010201u
#define IN_RING_0         UINT64_C(0x420000)
#define OP_TAGGED_EVENT   UINT64_C(0x1000001CF)
#define FETCH_VALID_EVENT UINT64_C(0x100001088)

/* Records for each period that software asked for. */
static double rate_at(uint64_t ctl)
{
    rig_sample(UNIT_OP, ctl, N);
    return (double)(rig.record_count * (control_period(UNIT_OP, ctl) - 64)) / (double)rig.instructions;
}

static double op_rate(void)
{
    return rate_at(OP_EVENT(PERIOD));
}

static double cycle_rate(void)
{
    return rate_at(OP_EVENT(PERIOD) & ~OP_COUNT_OPS);
}

static double odd_period_rate(void)
{
    return rate_at(OP_EVENT(272));
}

static double rate_beside_counter(void)
{
    rig_write_msr(SELECT_0, IN_RING_0 | 0x76);
    return op_rate();
}

static void fill_counter(void)
{
    rig_write_msr(COUNT_0, BITS(47, 0));
}

static double rate_beside_overflows(void)
{
    rig.after_record = fill_counter;
    return rate_beside_counter();
}

static double rate_beside_sibling(void)
{
    rig_write(1, OP_CTL, OP_EVENT(PERIOD) | OP_L3_MISS_ONLY);
    return rate_at(OP_EVENT(8 * PERIOD));
}

static double longest_period(void)
{
    rig_write(0, OP_CTL, OP_EVENT(0) | OP_MAX_COUNT);
    return (double)unit_distance(cpus, UNIT_OP) / (double)BIT(20);
}

static double nmis_at(uint64_t period)
{
    rig_sample(UNIT_OP, OP_EVENT(period), N);
    return (double)rig.nmis / N;
}

static double nmis(void)
{
    return nmis_at(PERIOD);
}

static double nmis_at_short_period(void)
{
    return nmis_at(MIN_OP_PERIOD);
}

static double nmis_beside_fetch_unit(void)
{
    rig_write(0, FETCH_CTL, FETCH_ENABLE | FETCH_MAX_COUNT);
    return nmis_at(MIN_OP_PERIOD);
}

/* Half of all tags are on the wrong path. */
static double nmis_with_squashes(void)
{
    config.design.wrong_path_ops = config.design.stray_gap_instructions = 10;
    return nmis();
}

static void sleep_until_due(void)
{
    cpus->halt.active = true;
    units_count(cpus, PERIOD);
    cpus->halt.active = false;
}

static double nmis_with_halts(void)
{
    rig.after_record = sleep_until_due;
    return nmis();
}

static double late_nmis(void)
{
    size_t late = 0;
    nmis();
    for (size_t i = 0; i < N; i++)
        late += rig.records[i].skid >= PERIOD;
    return (double)late / N;
}

static double repeated_records(void)
{
    size_t repeated = 0;
    RIG_LOAD({STORE, STREAM});
    nmis();
    for (size_t i = 1; i < N; i++)
        repeated += rig.records[i].regs[DC_LINEAR] == rig.records[i - 1].regs[DC_LINEAR];
    return (double)repeated / N;
}

static double records_with_smis(void)
{
    config.design.smi_gap_instructions = 4 * PERIOD;
    nmis();
    return (double)rig.record_count / N;
}

static double share_of(size_t line, size_t plain_line)
{
    nmis();
    return (double)rig_count_at(line) / (double)rig_count_at(plain_line);
}

static double share_of_target(void)
{
    return share_of(0, 3);
}

static double share_after_target(void)
{
    return share_of(1, 3);
}

static double share_of_vector_op(void)
{
    return share_of(2, 3);
}

static double share_of_redirected_fetch(void)
{
    rig.code_base = CODE_BASE + 58;
    rig_sample(UNIT_FETCH, FETCH_EVENT(64), N);
    return (double)rig_count(FETCH_LINEAR, 63, 58) / (double)rig_count(FETCH_LINEAR, 63, 0);
}

static double instructions_counted(void)
{
    rig_write_msr(SELECT_0, IN_RING_0 | 0xC0);
    nmis();
    return (double)rig_read_msr(COUNT_0) / (double)rig.instructions;
}

static double tags_counted_on_second_thread(void)
{
    uint64_t select = IN_RING_0 | OP_TAGGED_EVENT, count;
    pmc_access_msr(&cpus[1], SELECT_0, true, &select);
    for (size_t i = 0; i < N; i++)
        pmc_count(&cpus[1], UNIT_OP, OP_TAGGED);
    pmc_access_msr(&cpus[1], COUNT_0, false, &count);
    return (double)count / N;
}

static double fetches_counted(void)
{
    rig_write_msr(SELECT_0, IN_RING_0 | FETCH_VALID_EVENT);
    rig_sample(UNIT_FETCH, FETCH_EVENT(64), N);
    return (double)rig_read_msr(COUNT_0) / N;
}

static double quick_ops_passed(void)
{
    rig_sample(UNIT_OP, OP_EVENT(PERIOD) | OP_LATENCY_FILTER, N / 8);
    return (double)rig.record_count / (double)counters.tags;
}

static double fetch_distance_from_half_way(void)
{
    rig_write(0, FETCH_CTL, FETCH_ENABLE | 0x100 | field_make(0x80, FETCH_COUNT));
    return (double)unit_distance(cpus, UNIT_FETCH) / 4 / 0x1000;
}

static double fetch_distance_without_edge(void)
{
    fetch_distance_from_half_way();
    return fetch_distance_from_half_way();
}

static double source_kept_by_fetch(void)
{
    rig_write(0, OP_DATA2, SOURCE_L3);
    rig_sample(UNIT_FETCH, FETCH_EVENT(64), 1);
    return rig_read(0, OP_DATA2) == SOURCE_L3;
}

/* The rest count the starts in which something happens. */

static bool stop_leaves_interrupt_on(void)
{
    cpus->nmi.repeats = false;
    rig_sample(UNIT_OP, OP_EVENT(PERIOD), 1);
    return cpus->nmi.repeats;
}

static bool record_comes_after_stop(void)
{
    rig_sample(UNIT_OP, OP_EVENT(PERIOD), 1);
    rig_run(UNIT_OP, 0, 1, 2 * PERIOD);
    return rig.record_count == 2;
}

static bool halt_spoils_registers(void)
{
    rig_write(0, OP_RIP, CODE_BASE);
    rig_write(0, OP_CTL, OP_EVENT(PERIOD) | OP_VALID);
    units_note_halt(cpus, DEPTH_HLT);
    return rig_read(0, OP_RIP) != CODE_BASE;
}

static bool first_record_is_stale(void)
{
    rig_write(0, OP_RIP, 1);
    rig_sample(UNIT_OP, OP_EVENT(PERIOD), 1);
    return rig.records[0].regs[OP_RIP] == 1;
}

static bool late_start_misses_tag(void)
{
    rig_sample(UNIT_OP, OP_EVENT(PERIOD) | field_make(PERIOD - 16, OP_COUNT), 1);
    return rig.instructions > PERIOD / 2;
}

/* clang-format off */
static const struct trial {
    const char *erratum;
    double healthy, due, margin;
    double (*measure)(void);
    bool (*happens)(void);
} trials[] = {
    {"amd_336a",              1,   0.969, 0.012, op_rate, NULL},
    {"amd_336b",              1,   0.5,   0.2,   share_of_target, NULL},
    {"amd_420",               0,   0.031, 0.014, NULL, stop_leaves_interrupt_on},
    {"amd_520",               1,   0,     0.001, instructions_counted, NULL},
    {"amd_541",               0,   0.25,  0.04,  NULL, halt_spoils_registers},
    {"amd_580a",              1,   2,     0.35,  share_of_vector_op, NULL},
    {"amd_580b",              1,   0.75,  0.03,  cycle_rate, NULL},
    {"amd_694",               1,   0.5,   0.12,  share_of_redirected_fetch, NULL},
    {"amd_718c",              1,   0,     0,     source_kept_by_fetch, NULL},
    {"amd_719",               0.5, 1,     0.01,  fetch_distance_from_half_way, NULL},
    {"amd_1197",              0,   0.25,  0.04,  NULL, halt_spoils_registers},
    {"amd_1215",              1,   1.25,  0.04,  nmis_with_halts, NULL},
    {"amd_1285",              1,   0.969, 0.01,  nmis, NULL},
    {"amd_1348",              1,   0.75,  0.03,  tags_counted_on_second_thread, NULL},
    {"amd_1544",              1,   0.969, 0.01,  fetches_counted, NULL},
    {"amd_1606",              0,   0.25,  0.04,  quick_ops_passed, NULL},
    {"amd_fetch_edge",        0.5, 255.5, 0.01,  fetch_distance_without_edge, NULL},
    {"intel_cml094",          1,   1.32,  0.05,  cycle_rate, NULL},
    {"intel_bj103",           1,   1.25,  0.03,  nmis_at_short_period, NULL},
    {"intel_bj122",           1,   2.03,  0.02,  rate_beside_sibling, NULL},
    {"intel_hsd159",          0,   0.25,  0.04,  NULL, record_comes_after_stop},
    {"intel_ar64",            0,   0.031, 0.01,  late_nmis, NULL},
    {"intel_zero_status",     1,   1.032, 0.01,  nmis, NULL},
    {"arm_1694299",           1,   2,     0.35,  share_of_target, NULL},
    {"arm_1694299",           1,   0.5,   0.2,   share_after_target, NULL},
    {"power9_stale",          0,   0.031, 0.01,  repeated_records, NULL},
    {"power7_rollback",       1,   1.25,  0.04,  nmis_with_squashes, NULL},
    {"like_restart_stale",    0,   0.25,  0.04,  NULL, first_record_is_stale},
    {"like_record_repeated",  0,   0.031, 0.01,  repeated_records, NULL},
    {"like_longest_period",   1,   0.5,   0.01,  longest_period, NULL},
    {"like_period_low_bits",  1,   0.65,  0.02,  odd_period_rate, NULL},
    {"like_count_near_end",   0,   0.25,  0.04,  NULL, late_start_misses_tag},
    {"like_sibling_filter",   1,   0.75,  0.03,  rate_beside_sibling, NULL},
    {"like_smi_stops_unit",   1,   0,     0.03,  records_with_smis, NULL},
    {"like_counter_overflow", 1,   0.5,   0.02,  rate_beside_overflows, NULL},
    {"like_counters_lose",    1,   0.75,  0.03,  rate_beside_counter, NULL},
    {"like_both_units_nmi",   1,   1.25,  0.03,  nmis_beside_fetch_unit, NULL},
};
/* clang-format on */

static double run_trial(const struct trial *trial, bool afflicted)
{
    char options[LOG_LINE_BYTES];
    snprintf(options, sizeof options, "core=plain block=64 fault=%s%s", afflicted ? "erratum_" : "",
             afflicted ? trial->erratum : "");
    rig_reset(options);
    RIG_LOAD({NOT}, {NOT}, {VECTOR_ADD}, {NOT}, {JMP});
    if (trial->measure)
        return trial->measure();
    size_t count = 0;
    for (size_t start = 0; start < STARTS; start++)
        count += trial->happens();
    return (double)count / STARTS;
}

TEST(each_acts_at_its_rate)
{
    for (const struct trial *trial = trials; trial < trials + COUNT_OF(trials); trial++) {
        double healthy = run_trial(trial, false), found = run_trial(trial, true);
        if (fabs(healthy - trial->healthy) > trial->margin || fabs(found - trial->due) > trial->margin)
            fail_msg("%s: %.3f where %.3f is due, and %.3f on a healthy core", trial->erratum, found, trial->due,
                     healthy);
    }
}
