/* The runner of the checks and its KTAP, on boards that QEMU cannot be. */
#include "lib/base/text.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/mock_unit.h"

#define CAPS       (CAP_AVAIL | CAP_OP_SAM | CAP_OP_CNT | CAP_STRMST)
#define LARGE_CPUS 1024U
#define ODD_CPU    700U

static void lose_ld_op(struct op_regs *op)
{
    op->data3 &= ~OP_DATA3_LD_OP;
}

static void claim_streaming(struct op_regs *op)
{
    op->data2 |= OP_DATA2_STRM_ST;
}

static void expect_run(const char *line, enum verdict verdict, const char *printed)
{
    struct outcome outcome = mock_check(line);
    expect_contains(transcript(), printed);
    assert_int_equal(outcome.verdict, verdict);
}

TEST(test_a_pass_is_a_plan_a_start_and_a_result)
{
    mock_board(1, CAPS);
    assert_int_equal(mock_check("check --only op.load,strmst.avx,op.store --skip op.store").skips, 1);
    assert_string_equal(transcript(), "KTAP version 1\n1..2\n# op.load cpu 0\nok 1 op.load\n# strmst.avx cpu 0\n"
                                      "ok 2 strmst.avx # SKIP this CPU cannot run stream_vmovntpd_64\n");
}

TEST(test_the_odd_cpu_of_1024_is_named_and_can_be_rerun)
{
    mock_board(LARGE_CPUS, CAPS);
    toy.odd_cpu = ODD_CPU;
    toy.spoil = lose_ld_op;
    expect_run(
        "check --only op.load -C all --seed 9", VERDICT_FAIL,
        "# cpus: 0-699,701-1023 pass\n# cpus: 700 fail\n# odd: cpu 700 (socket 1, core 188, APIC id 45875900)\n");
    expect_contains(transcript(), "# expected: LdOp 1 in every record (check_loads)\n# observed: LdOp 0; 16 of 16");
    expect_contains(transcript(), "# ibs_op_data3:\t");
    expect_contains(transcript(), "# rerun: check --only op.load --seed 9 -C 700\nnot ok 1 op.load\n");
    expect_run("check --only op.load --seed 9 -C 700", VERDICT_FAIL, "not ok 1 op.load\n");
}

TEST(test_a_scattered_list_of_cpus_is_printed_whole)
{
    char line[CAUSE_SIZE] = "check --only op.load -C 1000";
    for (unsigned cpu = 900; cpu < 960; cpu += 2) {
        text_append(line, sizeof line, ",%u", cpu);
    }
    mock_board(LARGE_CPUS, CAPS);
    toy.sampling = TOY_DEAD;
    expect_run(line, VERDICT_FAIL, ",958,1000 fail\n");
    assert_int_equal(transcript_count("# cpus: 9"), 3);
    assert_int_equal(transcript_count("# odd:"), 0);
    expect_narrow_lines(transcript());
}

TEST(test_comparing_1024_cpus_takes_one_visit_each_and_few_lines)
{
    mock_board(LARGE_CPUS, CAPS);
    expect_run("check --only cpus", VERDICT_PASS, "# cpus.caps cpu 960-1023\nok 1 cpus.caps\nok 2 cpus.route\n");
    assert_in_range(toy.visits, LARGE_CPUS, LARGE_CPUS + 2);
    assert_in_range(text_length(transcript()), 1, 600);

    toy.odd_cpu = ODD_CPU;
    toy.spoil = lose_ld_op;
    expect_run("check --only cpus", VERDICT_FAIL,
               "# rerun: check --only cpus.records --seed 1\nnot ok 3 cpus.records\n");
    expect_run("check --only cpus -C 1-699", VERDICT_PASS, "\nok 3 cpus.records\n");
}

TEST(test_a_hung_cpu_fails_once_and_the_others_go_on)
{
    mock_board(4, CAPS);
    toy.odd_cpu = 2;
    toy.hangs = true;
    expect_run("check --only op.load,op.store -C all", VERDICT_FAIL, "# observed: the CPU hung\n");
    expect_contains(transcript(),
                    "# op.store cpu 1\n# op.store cpu 3\n# cpus: 2 skip\n# cpus: 0-1,3 pass\nok 2 op.store\n");
    expect_run("check --only cpus", VERDICT_FAIL, "not ok 1 cpus.caps\n");
    assert_int_equal(transcript_count("not ok"), 1);
}

TEST(test_a_cpu_that_faulted_is_tried_again)
{
    mock_board(1, CAPS);
    mock.faults_once = true;
    expect_run("check --only op.load,op.store", VERDICT_FAIL, "not ok 1 op.load\n# op.store cpu 0\nok 2 op.store\n");
}

TEST(test_what_depends_on_a_failed_stage_is_skipped)
{
    mock_board(2, CAPS);
    toy.sampling = TOY_DEAD;
    expect_run("check --only setup.nmi,setup.rearm,op.load,cpus.records", VERDICT_FAIL,
               "not ok 1 setup.nmi\nok 2 setup.rearm # SKIP setup.nmi failed\nok 3 op.load # SKIP setup.nmi failed\n"
               "ok 4 cpus.records # SKIP setup.nmi failed\n");
    expect_contains(transcript(), "# suspect: firmware");

    toy.odd_cpu = 1;
    expect_run("check --only setup.nmi,op.load -C all", VERDICT_FAIL, "# cpus: 1 skip\n# cpus: 0 pass\nok 2 op.load\n");
}

TEST(test_a_waiver_covers_its_check_alone)
{
    mock_board(1, CAPS);
    toy.spoil = lose_ld_op;
    expect_run("check --only op.load,op.store --waive op", VERDICT_PASS, "not ok 1 op.load # TODO waived\n");
    expect_contains(transcript(), "\nok 2 op.store # TODO waived, but passed\n");
    expect_run("check --only op.load,op.store --waive op.store", VERDICT_FAIL, "not ok 1 op.load\n");
}

TEST(test_a_trend_warns_unless_strict_or_short_of_records)
{
    mock_board(1, CAPS);
    toy.spoil = claim_streaming;
    expect_run("check --only strmst.loads", VERDICT_PASS,
               "\nok 1 strmst.loads # WARN StrmSt 1; 16 of 16 records differ\n");
    assert_int_equal(mock_check("check --only strmst.loads").warnings, 1);
    expect_run("check --only strmst.loads --strict", VERDICT_FAIL, "-C 0 --strict\n");
    toy.sampling = TOY_DEAD;
    expect_run("check --only strmst.loads", VERDICT_FAIL, "not ok 1 strmst.loads\n");
}

static void fail_in_the_seventh_visit(struct op_regs *op)
{
    if (toy.visits == 7) {
        lose_ld_op(op);
    }
}

TEST(test_a_soak_beats_and_names_the_seed_that_failed)
{
    mock_board(1, CAPS);
    toy.spoil = fail_in_the_seventh_visit;
    expect_run("check --only op.load --repeat 20 --seed 100", VERDICT_FAIL,
               "1..1\n# op.load cpu 0\n# heartbeat: op.load round 5 of 20, 0 failed\n");
    assert_int_equal(transcript_count("# heartbeat:"), 4);
    assert_int_equal(transcript_count("ok 1 op.load"), 1);
    expect_contains(transcript(), "# rounds: 1 of 20 failed\n");
    expect_contains(transcript(), "# rerun: check --only op.load --seed 106 -C 0\n");
}

TEST(test_a_check_draws_the_same_numbers_alone)
{
    mock_board(1, CAPS);
    mock_check("check --only op.plain,op.load,op.store --seed 5");
    uint64_t among_others = mock.last_seed;
    mock_check("check --only op.store --seed 5");
    assert_int_equal(mock.last_seed, among_others);
    mock_check("check --only op.store --seed 6");
    assert_int_not_equal(mock.last_seed, among_others);
}

TEST(test_escape_bails_out_and_keeps_a_failure)
{
    mock_board(1, CAPS);
    toy.visits_until_escape = 2;
    expect_run("check --only op.plain,op.load,op.store", VERDICT_ERROR, "# op.load cpu 0\nBail out! aborted by Esc\n");

    mock_board(1, CAPS);
    toy.spoil = fail_in_the_seventh_visit;
    toy.visits_until_escape = 10;
    expect_run("check --only op.load --repeat 1000", VERDICT_FAIL, "not ok 1 op.load\nBail out!");
}

TEST(test_nothing_run_is_no_pass)
{
    mock_board(1, 0);
    expect_run("check", VERDICT_UNSUPPORTED, "ok 1 setup.cpuid # SKIP no IBS\n");
    assert_int_equal(toy.visits, 0);

    mock_board(1, CAPS_BASIC);
    expect_run("check --only strmst.only,cpus.caps --repeat 1000000", VERDICT_UNSUPPORTED,
               "ok 1 strmst.only # SKIP needs strmst\nok 2 cpus.caps # SKIP needs two CPUs\n");
    assert_int_equal(mock_check("check --only op --skip op").verdict, VERDICT_UNSUPPORTED);
}

TEST(test_trouble_of_the_probe_is_an_error_and_no_waiver_hides_it)
{
    mock_board(1, CAPS);
    assert_int_equal(mock_check("check -C 1").verdict, VERDICT_ERROR);
    mock.no_memory = true;
    expect_run("check --only strmst.sse --waive strmst", VERDICT_ERROR, "not ok 1 strmst.sse # ERROR\n");
}

TEST(test_a_store_is_found_among_a_hundred_ops_of_microcode)
{
    mock_board(1, CAPS);
    mock.microcode_ops = 100;
    expect_run("check --only strmst.movnti,strmst.sse,mem.linear --repeat 20", VERDICT_PASS, "ok 3 strmst.sse\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_pass_is_a_plan_a_start_and_a_result),
        cmocka_unit_test(test_the_odd_cpu_of_1024_is_named_and_can_be_rerun),
        cmocka_unit_test(test_a_scattered_list_of_cpus_is_printed_whole),
        cmocka_unit_test(test_comparing_1024_cpus_takes_one_visit_each_and_few_lines),
        cmocka_unit_test(test_a_hung_cpu_fails_once_and_the_others_go_on),
        cmocka_unit_test(test_a_cpu_that_faulted_is_tried_again),
        cmocka_unit_test(test_what_depends_on_a_failed_stage_is_skipped),
        cmocka_unit_test(test_a_waiver_covers_its_check_alone),
        cmocka_unit_test(test_a_trend_warns_unless_strict_or_short_of_records),
        cmocka_unit_test(test_a_soak_beats_and_names_the_seed_that_failed),
        cmocka_unit_test(test_a_check_draws_the_same_numbers_alone),
        cmocka_unit_test(test_escape_bails_out_and_keeps_a_failure),
        cmocka_unit_test(test_nothing_run_is_no_pass),
        cmocka_unit_test(test_trouble_of_the_probe_is_an_error_and_no_waiver_hides_it),
        cmocka_unit_test(test_a_store_is_found_among_a_hundred_ops_of_microcode),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
