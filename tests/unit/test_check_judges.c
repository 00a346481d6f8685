/* The judges, fed records that silicon may give and the model does not. */
#include "arch/kernels/kernels.h"
#include "lib/base/text.h"
#include "lib/check/examine.h"
#include "lib/check/judge.h"
#include "lib/check/table.h"
#include "lib/check/terms.h"
#include "tests/unit/support/expect.h"

#define ZEN6              ibs_cpu_from_caps(0x00B50F00, 0x9FBFF)
#define MILAN             ibs_cpu_from_caps(0x00A00F11, 0x3FF)
#define RECORDS           64U
#define BASE              0x600000001000U
#define PHYSICAL          0x40001000U
#define LOAD              (OP_DATA3_LD_OP | OP_DATA3_LIN_ADDR_VALID | OP_DATA3_PHY_ADDR_VALID)
#define SLOW_LOAD(cycles) (LOAD | OP_DATA3_DC_MISS | field_make(cycles, OP_DATA3_DC_MISS_LAT))

static const struct check *check;
static struct evidence trials[TRIALS_MAX];
static struct sample records[TRIALS_MAX][RECORDS];

static const struct check *find(const char *id)
{
    for (size_t i = 0; check_at(i); i++) {
        if (text_equal(check_at(i)->id, id)) {
            return check_at(i);
        }
    }
    fail_msg("no check %s", id);
    return NULL;
}

static uint64_t first_marked(const struct program *kernel)
{
    const struct insn *site = kernel->insns;
    while (!(site->flags & INSN_MARKED)) {
        site++;
    }
    return (uintptr_t)kernel->entry + site->offset;
}

/* Fills every trial of the check with records of its first marked instruction. */
static void given(const char *id, uint64_t data3)
{
    struct program_set kernels = linked_kernels();
    check = find(id);
    for (size_t i = 0; i < check->trial_count; i++) {
        const struct program *kernel = program_find(&kernels, check->trials[i].kernel);
        trials[i] = (struct evidence){&check->trials[i],
                                      .ibs = ZEN6,
                                      .event = check->trials[i].event,
                                      .job = {kernel, .base = (uint8_t *)BASE},
                                      .physical = PHYSICAL,
                                      .physical_bits = BITS(46, 0),
                                      .samples = records[i],
                                      .count = RECORDS,
                                      .taken = RECORDS};
        for (size_t n = 0; n < RECORDS; n++) {
            records[i][n].op =
                (struct op_regs){.rip = first_marked(kernel), .data3 = data3, .lin_addr = BASE, .phys_addr = PHYSICAL};
        }
    }
}

static struct finding judged(void)
{
    struct finding finding = finding_new(check->kind);
    (check->judge ? check->judge : judge_expectations)(trials, check->trial_count, &finding);
    return finding;
}

static void set_data3(size_t trial, size_t count, uint64_t data3)
{
    for (size_t n = 0; n < count; n++) {
        records[trial][n].op.data3 = data3;
    }
}

TEST(test_one_counter_example_fails_a_rule_and_is_shown)
{
    given("mem.linear", LOAD);
    assert_int_equal(judged().status, STATUS_PASS);
    records[0][40].op.lin_addr ^= BIT(9);
    struct finding finding = judged();
    assert_int_equal(finding.status, STATUS_FAIL);
    assert_string_equal(finding.expected, "DC_LINAD 0x600000001000 in this record (check_loads, 4K pages)");
    assert_string_equal(finding.observed, "DC_LINAD 0x600000001200; 1 of 64 records differ");
    assert_int_equal(finding.sample.op.lin_addr, BASE ^ BIT(9));
}

TEST(test_rare_microcode_is_excused_and_common_microcode_is_not)
{
    given("op.load", LOAD);
    for (size_t n = 0; n < RECORDS / 8; n++) {
        records[0][n].op.data = OP_DATA_MICROCODE;
        records[0][n].op.data3 = OP_DATA3_ST_OP;
        assert_int_equal(judged().status, n < RECORDS / 16 ? STATUS_PASS : STATUS_FAIL);
    }
}

TEST(test_the_encryption_bit_is_ignored_and_a_hidden_address_is_no_pass)
{
    given("mem.physical", LOAD);
    records[0][0].op.phys_addr |= BIT(47);
    assert_int_equal(judged().status, STATUS_PASS);
    for (size_t n = 0; n < RECORDS; n++) {
        records[0][n].op.phys_addr = 0;
    }
    assert_int_equal(judged().status, STATUS_SKIP);
    records[1][0].op.phys_addr = BASE;
    assert_int_equal(judged().status, STATUS_FAIL);
}

TEST(test_most_is_more_than_half_and_some_is_one)
{
    given("mem.miss", LOAD);
    set_data3(0, RECORDS / 2, LOAD | OP_DATA3_DC_MISS | OP_DATA3_L2_MISS);
    assert_int_equal(judged().status, STATUS_WARN);
    set_data3(0, RECORDS / 2 + 1, LOAD | OP_DATA3_DC_MISS | OP_DATA3_L2_MISS);
    assert_int_equal(judged().status, STATUS_PASS);

    given("op.rmw", LOAD);
    assert_int_equal(judged().status, STATUS_FAIL);
    set_data3(0, 1, OP_DATA3_ST_OP);
    assert_int_equal(judged().status, STATUS_PASS);
}

TEST(test_too_few_records_fail_even_a_trend)
{
    given("mem.source", LOAD);
    trials[0].count = 3;
    assert_int_equal(judged().status, STATUS_FAIL);
    expect_contains(judged().observed, "3 of 64 records");
}

TEST(test_the_count_rule_holds_from_70_to_150_percent)
{
    static const struct {
        unsigned percent;
        enum status status;
    } cases[] = {{69, STATUS_FAIL}, {70, STATUS_PASS}, {150, STATUS_PASS}, {151, STATUS_FAIL}};
    given("count.ops", 0);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        trials[0].done_ops = (uint64_t)RECORDS * trials[0].event.period * PERCENT / cases[i].percent;
        assert_int_equal(judged().status, cases[i].status);
    }
}

/* filter.ldlat: a control, then thresholds of 128, 384 and 2048 cycles. */
static void given_dram_latency(unsigned cycles, size_t over_128)
{
    given("filter.ldlat", SLOW_LOAD(cycles));
    trials[1].count = over_128;
    trials[2].count = trials[3].count = 0;
}

TEST(test_a_filter_need_pass_only_what_the_board_offers)
{
    given_dram_latency(100, 0);
    assert_int_equal(judged().status, STATUS_PASS);
    given_dram_latency(128, 0);
    assert_int_equal(judged().status, STATUS_PASS);
    given_dram_latency(200, PROMISED_RECORDS);
    assert_int_equal(judged().status, STATUS_PASS);
    given_dram_latency(200, PROMISED_RECORDS - 1);
    assert_int_equal(judged().status, STATUS_FAIL);
}

TEST(test_a_few_latencies_may_have_wrapped)
{
    given_dram_latency(200, RECORDS);
    set_data3(1, 5, SLOW_LOAD(17));
    assert_int_equal(judged().status, STATUS_PASS);
    set_data3(1, 6, SLOW_LOAD(17));
    assert_int_equal(judged().status, STATUS_FAIL);
}

TEST(test_stray_and_doubled_nmis_are_not_put_down_to_discards)
{
    given("strmst.quiet", 0);
    trials->taken = trials->count = 0;
    trials->empty_nmis = 7;
    assert_int_equal(judged().status, STATUS_PASS);
    trials->empty_nmis = 8;
    assert_int_equal(judged().status, STATUS_FAIL);
    trials->taken = trials->count = 8;
    assert_int_equal(judged().status, STATUS_PASS);
}

TEST(test_a_streaming_store_outside_the_loop_may_pass_the_filter)
{
    given("strmst.none", OP_DATA3_ST_OP);
    trials[1].count = 1;
    records[1][0].op.data2 = OP_DATA2_STRM_ST;
    assert_int_equal(judged().status, STATUS_FAIL);
    records[1][0].op.rip = PHYSICAL;
    assert_int_equal(judged().status, STATUS_PASS);
    records[1][0].op.data2 = 0;
    assert_int_equal(judged().status, STATUS_FAIL);
}

TEST(test_the_median_ignores_outliers_and_hits)
{
    given("mem.source", SLOW_LOAD(300));
    set_data3(0, RECORDS / 2, SLOW_LOAD(65535));
    set_data3(0, RECORDS / 4, LOAD);
    assert_int_equal(evidence_median(trials, &miss_latency), 300);
    set_data3(0, RECORDS, LOAD);
    assert_int_equal(evidence_median(trials, &miss_latency), 0);
}

TEST(test_an_erratum_skips_its_field_by_name)
{
    struct ibs_cpu milan = MILAN;
    struct finding finding = finding_new(KIND_TREND);
    assert_false(check_applies(find("fetch.miss"), &milan, &finding));
    assert_string_equal(finding.observed, "erratum 1238");

    given("mem.source", SLOW_LOAD(300) | OP_DATA3_NO_MAB_ALLOC);
    assert_int_equal(judged().status, STATUS_WARN);
    trials[0].ibs = milan;
    assert_int_equal(judged().status, STATUS_SKIP);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_one_counter_example_fails_a_rule_and_is_shown),
        cmocka_unit_test(test_rare_microcode_is_excused_and_common_microcode_is_not),
        cmocka_unit_test(test_the_encryption_bit_is_ignored_and_a_hidden_address_is_no_pass),
        cmocka_unit_test(test_most_is_more_than_half_and_some_is_one),
        cmocka_unit_test(test_too_few_records_fail_even_a_trend),
        cmocka_unit_test(test_the_count_rule_holds_from_70_to_150_percent),
        cmocka_unit_test(test_a_filter_need_pass_only_what_the_board_offers),
        cmocka_unit_test(test_a_few_latencies_may_have_wrapped),
        cmocka_unit_test(test_stray_and_doubled_nmis_are_not_put_down_to_discards),
        cmocka_unit_test(test_a_streaming_store_outside_the_loop_may_pass_the_filter),
        cmocka_unit_test(test_the_median_ignores_outliers_and_hits),
        cmocka_unit_test(test_an_erratum_skips_its_field_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
