/* Records written by hand, against a program written by hand: what the oracle lets a real core do, and what not. */
#include "lib/ibs/control.h"
#include "lib/oracle/oracle.h"
#include "lib/run/odds.h"
#include "tests/unit/support/expect.h"

#include <math.h>

#define ZEN6      0x00B50F00U
#define ZEN6_CAPS 0x9FBFFU

#define CODE          UINT64_C(0x500000001000)
#define CODE_PHYSICAL UINT64_C(0x7000000)
#define DATA          UINT64_C(0xFFFFA00000002000)
#define DATA_PHYSICAL UINT64_C(0x123456000)
#define IMAGE         UINT64_C(0x70000000)

#define ADDRESSED (OP_DATA3_LIN_ADDR_VALID | OP_DATA3_PHY_ADDR_VALID)
#define WIDTH(n)  field_make((uint64_t)__builtin_ctz(n) + 1, OP_DATA3_MEM_WIDTH)

enum place {
    LOAD = 0,
    STREAM = 4,
    WIDE = 9,
    COMPARE = 15,
    BRANCH = 19,
    SKIPPED = 21,
    FENCE = 23,
    END = 26
};

static const struct insn insns[] = {
    {"mov", LOAD, 0, INSN_LOAD | INSN_MOVE, 0x40, 8, STREAM - LOAD, ADDRESS_FIXED, 0},
    {"movnti", STREAM, 0, INSN_STORE | INSN_STREAMING | INSN_MOVE, 0x80, 8, WIDE - STREAM, ADDRESS_FIXED, 0},
    {"vmovdqa", WIDE, 0, INSN_STORE | INSN_VECTOR, 0xC0, 32, COMPARE - WIDE, ADDRESS_FIXED, 0},
    {"cmp", COMPARE, .length = BRANCH - COMPARE},
    {"jne", BRANCH, FENCE, INSN_BRANCH | INSN_CONDITIONAL, .length = SKIPPED - BRANCH},
    {"ud2", SKIPPED, 0, INSN_UNREACHED, .length = FENCE - SKIPPED},
    {"sfence", FENCE, 0, INSN_OTHER, .length = END - FENCE},
};
static const struct program program = {"sample", NULL, insns, COUNT_OF(insns), END, COUNT_OF(insns), 0};
static const struct image image = {IMAGE, IMAGE, IMAGE + MIB, NULL, 0};
static struct job job = {
    &program,
    .code = {{CODE, CODE_PHYSICAL, END, PAGES_4K, .use = WINDOW_CODE}},
    .data = {{DATA, DATA_PHYSICAL, 4 * KIB, PAGES_4K, .reach = REACH_OTHER_SOCKET}},
};

static struct oracle oracle;

static void begin(struct ibs_event op_event)
{
    op_event.period = 4096;
    oracle = (struct oracle){ibs_cpu_from_caps(ZEN6, ZEN6_CAPS), &image, .physical_bits = PHYSICAL_ADDRESS_BITS};
    job.events[UNIT_OP] = op_event;
    job.events[UNIT_FETCH] = (struct ibs_event){UNIT_FETCH, .period = 256};
    oracle_begin(&oracle, &job, false);
    job.events[UNIT_FETCH].period = 0;
    oracle.interrupted = false;
}

static struct op_regs op_at(uint64_t offset)
{
    return (struct op_regs){oracle.controls[UNIT_OP], CODE + offset, .data = field_make(9, OP_DATA_TAG_TO_RET) | 2};
}

static struct op_regs access_at(uint64_t offset, uint64_t kind, uint64_t displacement)
{
    struct op_regs op = op_at(offset);
    op.data3 = kind | ADDRESSED;
    op.lin_addr = DATA + displacement;
    op.phys_addr = DATA_PHYSICAL + displacement;
    return op;
}

static struct op_regs good_load(void)
{
    return access_at(LOAD, OP_DATA3_LD_OP | WIDTH(8), 0x40);
}

static struct record judge(struct op_regs op)
{
    static struct sample sample;
    sample.op = op;
    oracle.before = (struct op_regs){0};
    struct record record = {.unit = UNIT_OP, .sample = &sample};
    oracle_judge(&oracle, &record);
    return record;
}

#define expect_wrong(op, fields) assert_int_equal(judge(op).wrong, fields)

TEST(test_every_bit_of_the_addresses_is_judged)
{
    begin((struct ibs_event){0});
    expect_wrong(good_load(), 0);
    for (unsigned bit = 0; bit < 64; bit++) {
        struct op_regs op = good_load();
        op.lin_addr ^= BIT(bit);
        expect_wrong(op, RULE_BIT(RULE_LINEAR));
        op = good_load();
        op.rip ^= BIT(bit);
        assert_true(judge(op).wrong);
        op = good_load();
        op.phys_addr ^= BIT(bit);
        expect_wrong(op, BIT(bit) & PHYSICAL_ADDRESS_BITS ? RULE_BIT(RULE_PHYSICAL) : 0);
    }
}

TEST(test_a_record_is_classed_by_its_address)
{
    begin((struct ibs_event){0});
    struct op_regs op = op_at(0);
    op.rip = IMAGE + 5;
    assert_int_equal(judge(op).origin, ORIGIN_PROBE);
    expect_wrong(op, 0);
    op.rip = 0xA8000;
    expect_wrong(op, RULE_BIT(RULE_FOREIGN));
    op.rip = 5 * GIB;
    expect_wrong(op, RULE_BIT(RULE_RIP));
    expect_wrong(op_at(LOAD + 1), RULE_BIT(RULE_RIP));
    expect_wrong(op_at(SKIPPED), RULE_BIT(RULE_RIP));

    op = good_load();
    op.rip = IMAGE + 5;
    assert_int_equal(judge(op).origin, ORIGIN_UNEXPLAINED);
}

TEST(test_one_op_of_several_may_lack_the_access_but_not_add_one)
{
    begin((struct ibs_event){0});
    expect_wrong(op_at(WIDE), 0);
    expect_wrong(access_at(LOAD, WIDTH(8), 0x40), RULE_BIT(RULE_KIND));
    expect_wrong(access_at(WIDE, OP_DATA3_ST_OP | WIDTH(16), 0xD0), 0);
    expect_wrong(access_at(WIDE, OP_DATA3_ST_OP | WIDTH(16), 0xE0), RULE_BIT(RULE_LINEAR));
    expect_wrong(access_at(WIDE, OP_DATA3_ST_OP | WIDTH(8), 0xC0), RULE_BIT(RULE_WIDTH));
    expect_wrong(access_at(WIDE, OP_DATA3_ST_OP | OP_DATA3_LD_OP | WIDTH(32), 0xC0), RULE_BIT(RULE_KIND));
    expect_wrong(access_at(FENCE, OP_DATA3_LD_OP, 0x100), 0);
}

TEST(test_a_fused_pair_is_held_against_its_branch)
{
    begin((struct ibs_event){0});
    struct op_regs op = op_at(COMPARE);
    op.data |= OP_DATA_BRN_RET | OP_DATA_BRN_FUSE | OP_DATA_BRN_TAKEN;
    op.br_target = CODE + FENCE;
    expect_wrong(op, 0);
    op.br_target = CODE + SKIPPED;
    expect_wrong(op, RULE_BIT(RULE_TARGET));
    op.data &= ~OP_DATA_BRN_TAKEN;
    expect_wrong(op, 0);
    op.data &= ~OP_DATA_BRN_FUSE;
    expect_wrong(op, RULE_BIT(RULE_FUSED));
    op.rip = CODE + WIDE;
    expect_wrong(op, RULE_BIT(RULE_BRANCH));
}

TEST(test_microcode_that_does_not_fit_is_only_counted)
{
    begin((struct ibs_event){0});
    struct op_regs op = access_at(COMPARE, OP_DATA3_ST_OP, 0);
    op.data |= OP_DATA_MICROCODE;
    expect_wrong(op, RULE_BIT(RULE_MICROCODE));
    assert_int_not_equal(rules[RULE_MICROCODE].one_in, 0);
}

TEST(test_an_interrupts_op_is_told_from_a_wrong_field)
{
    begin((struct ibs_event){0});
    struct op_regs op = access_at(COMPARE, OP_DATA3_LD_OP, 0);
    op.lin_addr = op.phys_addr = 0xA8000;
    expect_wrong(op, RULE_BIT(RULE_INTERRUPTED));
    expect_wrong(op_at(LOAD), RULE_BIT(RULE_INTERRUPTED));
    op = good_load();
    op.lin_addr = 0xA8000;
    expect_wrong(op, RULE_BIT(RULE_LINEAR));
    oracle.interrupted = true;
    expect_wrong(op_at(LOAD), 0);
}

TEST(test_a_new_target_shows_a_branch_unless_records_may_be_lost)
{
    for (unsigned loses = 0; loses < 2; loses++) {
        begin((struct ibs_event){0});
        oracle.ibs.errata = loses ? ERRATUM_1215 : 0;
        judge(good_load());
        struct sample sample = {.op = op_at(BRANCH)};
        struct record record = {.unit = UNIT_OP, .sample = &sample};
        sample.op.br_target = CODE + FENCE;
        oracle_judge(&oracle, &record);
        assert_int_equal(record.wrong, RULE_BIT(loses ? RULE_INTERRUPTED : RULE_BRANCH));
    }
}

TEST(test_of_fields_that_contradict_the_one_that_stands_alone_is_wrong)
{
    begin((struct ibs_event){0});
    struct op_regs op = good_load();
    op.data3 |= field_make(300, OP_DATA3_DC_MISS_LAT);
    expect_wrong(op, RULE_BIT(RULE_MISS));
    assert_int_equal(oracle.mismatches[0].field, FIELD_DC_MISS_LAT);
    op.data3 |= OP_DATA3_L2_MISS;
    expect_wrong(op, RULE_BIT(RULE_MISS));
    assert_int_equal(oracle.mismatches[0].field, FIELD_DC_MISS);
}

TEST(test_a_clear_valid_bit_is_counted_and_a_right_address_behind_it_more_so)
{
    begin((struct ibs_event){0});
    struct op_regs op = good_load();
    op.data3 &= ~OP_DATA3_PHY_ADDR_VALID;
    expect_wrong(op, RULE_BIT(RULE_ADDRESS_VALID) | RULE_BIT(RULE_WITHHELD));
    op.phys_addr = 0;
    expect_wrong(op, RULE_BIT(RULE_ADDRESS_VALID));
    oracle.guest = true;
    expect_wrong(op, 0);
}

TEST(test_strmst_and_rmtsocket_are_judged_only_where_they_apply)
{
    begin((struct ibs_event){0});
    struct op_regs store = access_at(STREAM, OP_DATA3_ST_OP | WIDTH(8), 0x80);
    expect_wrong(store, RULE_BIT(RULE_STRMST));
    store.data2 = OP_DATA2_STRM_ST;
    expect_wrong(store, 0);

    struct op_regs load = good_load();
    load.data2 = OP_DATA2_STRM_ST | SOURCE_DRAM;
    expect_wrong(load, 0);
    load.data3 |= OP_DATA3_DC_MISS | OP_DATA3_L2_MISS | field_make(300, OP_DATA3_DC_MISS_LAT);
    load.data = field_make(320, OP_DATA_TAG_TO_RET);
    expect_wrong(load, RULE_BIT(RULE_REMOTE));
    load.data2 |= OP_DATA2_RMT_SOCKET;
    expect_wrong(load, 0);
}

TEST(test_a_filter_is_held_against_the_instruction_and_not_another_field)
{
    begin((struct ibs_event){.strmst = true});
    expect_wrong(access_at(STREAM, OP_DATA3_ST_OP | WIDTH(8), 0x80), RULE_BIT(RULE_STRMST));
    struct op_regs plain = access_at(WIDE, OP_DATA3_ST_OP | WIDTH(32), 0xC0);
    expect_wrong(plain, RULE_BIT(RULE_FILTER));
    plain.data2 = OP_DATA2_STRM_ST;
    expect_wrong(plain, RULE_BIT(RULE_FILTER) | RULE_BIT(RULE_STRMST));
    plain.ctl ^= 1;
    assert_true(judge(plain).wrong & RULE_BIT(RULE_CONTROL));
}

static rule_set fetch_wrong(uint64_t status, uint64_t linear, uint64_t physical)
{
    struct sample sample = {.fetch = {oracle.controls[UNIT_FETCH] | status, linear, physical, 0}};
    struct record record = {.unit = UNIT_FETCH, .sample = &sample};
    oracle_judge(&oracle, &record);
    return record.wrong;
}

TEST(test_a_fetch_gives_an_instruction_or_a_block)
{
    const uint64_t done = FETCH_CTL_COMP | FETCH_CTL_PHY_ADDR_VALID;
    begin((struct ibs_event){0});
    assert_int_equal(fetch_wrong(done, CODE + BRANCH, CODE_PHYSICAL + BRANCH), 0);
    assert_int_equal(fetch_wrong(done, CODE + BRANCH, CODE_PHYSICAL), 0);
    assert_int_equal(fetch_wrong(done, CODE, CODE_PHYSICAL + BRANCH), 0);
    assert_int_equal(fetch_wrong(done, CODE, CODE_PHYSICAL + 1), RULE_BIT(RULE_FETCH_PHYSICAL));
    assert_int_equal(fetch_wrong(done, CODE + 1, CODE_PHYSICAL + 1), RULE_BIT(RULE_FETCH_LINEAR));
    assert_int_equal(fetch_wrong(done, CODE + MIB, CODE_PHYSICAL), RULE_BIT(RULE_FETCH_LINEAR));
    assert_int_equal(fetch_wrong(0, CODE + MIB, 1), 0);
}

/* The chance of `least` or more, by the binomial distribution itself. */
static double tail(uint64_t trials, double chance, uint64_t least)
{
    double sum = 0;
    double n = (double)trials;
    for (uint64_t count = least; count <= trials; count++) {
        double k = (double)count;
        sum += exp(lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1) + k * log(chance) + (n - k) * log1p(-chance));
    }
    return sum;
}

TEST(test_the_stated_odds_hold)
{
    static const unsigned bounds[] = {2, 4, 16, 32, 64, 200};
    for (size_t i = 0; i < COUNT_OF(bounds); i++) {
        for (unsigned cpus = 1; cpus <= 4096; cpus *= 8) {
            for (uint64_t records = 16; records <= 2000; records *= 5) {
                uint64_t limit = odds_count_limit(records, bounds[i], cpus);
                assert_true(cpus * tail(records, 1.0 / bounds[i], limit + 1) < 1.0 / 20000);
            }
        }
    }
    for (uint64_t records = 1000; records < UINT64_MAX / 3; records *= 3) {
        assert_true((double)records * 1e-6 * tail(2000, 1e-6, odds_repeats_needed(records)) < 1e-4);
    }
    /* One wrong record in 100 still fails a night's run on the largest board. */
    assert_true(tail(2000, 0.01, odds_repeats_needed(UINT64_C(1) << 44)) > 0.9999);
}
