/* The errata that spoil a field: each shows in about its share of the records that it can strike, and never otherwise.
 */
#include "tests/unit/model/rig.h"

#include <math.h>
#include <stdio.h>

#define PERIOD 256
#define HIGH   BITS(63, 47)
#define OTHER  (DATA_BASE + BIT(20))

#define SELECT_0                      0xC0010200u
#define COUNT_CYCLES                  0x420076u
#define ALL                           UINT64_MAX
#define IS_RIGHT(reg_, mask_, value_) .reg = (reg_), .mask = (mask_), .value = (value_)

/* The records of `line`, or all fetches, are right if `reg` has `value` in the bits of `mask`. */
struct trial {
    enum erratum erratum;
    struct line lines[4];
    size_t line;
    enum ibs_register reg;
    uint64_t mask, value;
    unsigned percent; /* of the strikes, those that show; 0 for all */
    const char *options;
    void (*prepare)(void);
    enum occasion occasion; /* it comes after each record */
    bool fetches, cycles;
};

static void use_wc(void)
{
    rig.data_type = TYPE_WC;
}

static void run_counter(void)
{
    rig_write_msr(SELECT_0, COUNT_CYCLES);
}

static void use_last_page(void)
{
    rig.code_base = BIT(47) - PAGE_BYTES;
}

static void span_both_halves(void)
{
    rig.far_line = 1;
    rig.far_offset = HIGH;
    rig_write(0, OP_CTL2, OP_CTL2_DROP_HIGH);
}

static void rewrite_control(void)
{
    rig_write(0, OP_CTL, rig_read(0, OP_CTL));
}

static void rewrite_often(void)
{
    rig.after_record = rewrite_control;
}

static void halt(void)
{
    units_note_halt(cpus, DEPTH_HLT);
}

static void halt_often(void)
{
    rig.after_record = halt;
}

/* clang-format off */
static const struct trial trials[] = {
    {ERRATUM_amd_337a, {{LOAD}}, 0, IS_RIGHT(OP_DATA, BITS(7, 5), 0), .percent = 87},
    {ERRATUM_amd_337b, {{STORE}, {LOAD}}, 1, IS_RIGHT(OP_DATA3, DATA3_MISS_LATENCY, 0)},
    {ERRATUM_amd_337c, {{LOAD}}, 0, IS_RIGHT(OP_DATA3, DATA3_L2_TLB_MISS, 0)},
    {ERRATUM_amd_337d, {{NOT}}, 0, IS_RIGHT(OP_DATA3, DATA3_LOAD, 0), .occasion = SINCE_SQUASH},
    {ERRATUM_amd_337e, {{NOT}}, 0, IS_RIGHT(OP_RIP, ALL, CODE_BASE)},
    {ERRATUM_amd_338, {{LOAD, STREAM}}, 0, IS_RIGHT(OP_DATA2, DATA2_REMOTE_NODE, 0)},
    {ERRATUM_amd_443, {{UPDATE}}, 0, IS_RIGHT(OP_DATA3, DATA3_STORE, DATA3_STORE)},
    {ERRATUM_amd_484, {{LOAD}}, 0, IS_RIGHT(OP_DATA2, DATA2_SOURCE, SOURCE_DRAM), .percent = 87, .prepare = use_wc},
    {ERRATUM_amd_717a, {{LOAD}}, 0, IS_RIGHT(OP_DATA3, DATA3_NO_MISS_BUFFER, 0)},
    {ERRATUM_amd_717b, {{NOT}}, 0, IS_RIGHT(OP_RIP, ALL, CODE_BASE), .occasion = SINCE_SEGMENT},
    {ERRATUM_amd_717c, {{JMP}}, 0, IS_RIGHT(BRANCH_TARGET, ALL, CODE_BASE)},
    {ERRATUM_amd_718b, {{INVLPG}, {LOAD}, {LOAD, .address = GIB}}, 2, IS_RIGHT(OP_DATA3, DATA3_L2_TLB_MISS, 0)},
    {ERRATUM_amd_718d, {{JMP}}, 0, IS_RIGHT(FETCH_LINEAR, ALL, CODE_BASE), .fetches = true},
    {ERRATUM_amd_1197, {{NOT}}, 0, IS_RIGHT(OP_RIP, ALL, CODE_BASE), .occasion = SINCE_DUE_ASLEEP},
    {ERRATUM_amd_1212, {{NOT}}, 0, IS_RIGHT(OP_DATA, BITS(31, 24), 0)},
    {ERRATUM_amd_1238, {{JMP}}, 0, IS_RIGHT(FETCH_CTL, FETCH_IC_MISS, 0), .fetches = true},
    {ERRATUM_amd_1293, {{LOAD, STREAM}}, 0, IS_RIGHT(OP_DATA2, ALL, SOURCE_DRAM), .options = "shared_dram=100"},
    {ERRATUM_amd_1347, {{JMP}}, 0, IS_RIGHT(FETCH_CTL, FETCH_PAGE_SIZE, BIT(53)), .fetches = true},
    {ERRATUM_intel_cml018, {{NOT}, {JNZ}, {NOT}}, 0, IS_RIGHT(OP_DATA, DATA_BRANCH, 0), .percent = 80},
    {ERRATUM_intel_cml075, {{GATHER, STREAM}}, 0, IS_RIGHT(OP_DATA3, BIT(40), BIT(40)), .options = "slow_loads=0 memory=350"},
    {ERRATUM_intel_aaj012, {{JMP}}, 0, IS_RIGHT(BRANCH_TARGET, ALL, CODE_BASE), .occasion = SINCE_SMI},
    {ERRATUM_intel_aaj074, {{LOAD}}, 0, IS_RIGHT(DC_LINEAR, ALL, DATA_BASE)},
    {ERRATUM_intel_aaj122, {{JMP}}, 0, IS_RIGHT(OP_RIP, ALL, CODE_BASE), .prepare = halt_often},
    {ERRATUM_intel_aaj122, {{JMP}}, 0, IS_RIGHT(OP_RIP, ALL, CODE_BASE), .occasion = SINCE_PSTATE},
    {ERRATUM_intel_aaj128, {{CODE("\xfb")}, {LOAD}}, 0, IS_RIGHT(OP_DATA3, DATA3_LOAD, 0), .percent = 80},
    {ERRATUM_intel_ar62, {{JMP}, {JMP}}, 0, IS_RIGHT(OP_RIP, ALL, CODE_BASE), .prepare = span_both_halves},
    {ERRATUM_intel_ar63, {{JMP}, {JMP}}, 0, IS_RIGHT(OP_RIP, ALL, CODE_BASE), .percent = 80, .prepare = span_both_halves},
    {ERRATUM_intel_am94, {{JMP}, {JMP}}, 1, IS_RIGHT(BRANCH_TARGET, ALL, CODE_BASE), .percent = 50, .prepare = run_counter},
    {ERRATUM_intel_bu8, {{NOT}}, 0, IS_RIGHT(OP_RIP, HIGH, 0), .prepare = use_last_page},
    {ERRATUM_power10_valid, {{STORE}}, 0, IS_RIGHT(OP_DATA3, DATA3_LINEAR_VALID, DATA3_LINEAR_VALID)},
    {ERRATUM_like_neighbour_address, {{STORE, .address = OTHER}, {LOAD}}, 1, IS_RIGHT(DC_LINEAR, ALL, DATA_BASE)},
    {ERRATUM_like_neighbour_miss, {{LOAD, STREAM}, {LOAD, .address = 2 * GIB}}, 1, IS_RIGHT(OP_DATA3, DATA3_MISS, 0)},
    {ERRATUM_like_rewrite_stale, {{LOAD}, {STORE}}, 1, IS_RIGHT(OP_DATA3, DATA3_LOAD, 0), .percent = 50, .prepare = rewrite_often},
    {ERRATUM_like_rollover, {{LOAD, STREAM}, {NOT}}, 1, IS_RIGHT(OP_DATA3, DATA3_LOAD, 0), .percent = 80, .cycles = true},
    {ERRATUM_like_data_at_edge, {{LOAD, .address = HIGH}}, 0, IS_RIGHT(DC_LINEAR, ALL, HIGH)},
    {ERRATUM_like_l2_latency, {{LOAD, .scattered = true, .span = 256 * KIB}}, 0, IS_RIGHT(OP_DATA3, BIT(39), 0)},
    {ERRATUM_like_miss_latency_short, {{LOAD, STREAM}}, 0, IS_RIGHT(OP_DATA3, BIT(40), BIT(40)), .options = "slow_loads=0 memory=350"},
    {ERRATUM_like_refill_stale, {{INVLPG}, {LOAD}, {LOAD, .address = GIB}}, 2, IS_RIGHT(OP_DATA3, DATA3_REFILL_LATENCY, 0), .percent = 50},
    {ERRATUM_like_fetch_latency_long, {{JMP}}, 0, IS_RIGHT(FETCH_CTL, BIT(40), 0), .fetches = true},
    {ERRATUM_like_fault, {{LOAD}}, 0, IS_RIGHT(DC_LINEAR, ALL, DATA_BASE), .occasion = SINCE_FAULT},
    {ERRATUM_like_interrupt, {{JMP}}, 0, IS_RIGHT(BRANCH_TARGET, ALL, CODE_BASE), .occasion = SINCE_INTERRUPT},
};
/* clang-format on */

static const struct {
    const char *name;
    unsigned odds;
} errata[] = {
#define ERRATUM(name, odds, needs, source, description) {"erratum_" #name, odds},
#include "tests/model/faults/errata.def"
};

static const struct trial *trial;

static void note_occasion(void)
{
    errata_note(cpus, trial->occasion);
}

static void add_up(double *wrong, double *all)
{
    for (const struct record *record = rig.records; record < rig.records + rig.record_count; record++) {
        if (!trial->fetches && trial->reg != OP_RIP && record->regs[OP_RIP] != rig_rip(trial->line))
            continue;
        *wrong += (record->regs[trial->reg] & trial->mask) != trial->value;
        *all += 1;
    }
}

/* Returns the share of wrong records. */
static double run_trial(const char *fault, double *all)
{
    char options[LOG_LINE_BYTES];
    snprintf(options, sizeof options, "core=plain block=64 fault=%s %s", fault, trial->options ? trial->options : "");
    rig_reset(options);
    size_t count = 0;
    while (trial->lines[count].code)
        count++;
    rig_load(trial->lines, count);
    rig.after_record = trial->occasion ? note_occasion : NULL;
    if (trial->prepare)
        trial->prepare();
    double wrong = *all = 0;
    for (unsigned round = 0; round < (errata[trial->erratum].odds > 100 ? 5U : 1U); round++) {
        uint64_t op_event = OP_EVENT(PERIOD) & ~bits_if(trial->cycles, OP_COUNT_OPS);
        rig_sample(trial->fetches ? UNIT_FETCH : UNIT_OP, trial->fetches ? FETCH_EVENT(32) : op_event, MOST_RECORDS);
        add_up(&wrong, all);
    }
    return wrong / *all;
}

TEST(each_spoils_its_share)
{
    for (trial = trials; trial < trials + COUNT_OF(trials); trial++) {
        const char *name = errata[trial->erratum].name;
        double all, due = (trial->percent ? trial->percent : PERCENT) / (double)PERCENT / errata[trial->erratum].odds;
        double healthy = run_trial("", &all), share = run_trial(name, &all);
        if (healthy > 0 || fabs(share - due) > due / 10 + 3.5 * sqrt(due * (1 - due) / all))
            fail_msg("%s: %.4f are wrong where %.4f are due, and %.4f on a healthy core", name, share, due, healthy);
    }
}
