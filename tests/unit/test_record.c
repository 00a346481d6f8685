/* `record` from its command line to its verdict, on a toy board. */
#include "lib/cli/script.h"
#include "lib/commands/record/record.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/toy_board.h"

#include <string.h>

static struct outcome outcome;
static struct record_totals totals;
static size_t saved;

static void save(void *context, unsigned cpu, enum ibs_unit unit, const struct sample *sample)
{
    (void)context, (void)cpu, (void)unit, (void)sample;
    saved++;
}

static enum verdict record(const struct machine *machine, const char *line)
{
    static struct script script;
    memset(&script, 0, sizeof script);
    outcome = (struct outcome){0};
    saved = 0;
    assert_true(script_read_text(&script, charset_detect(line, strlen(line)), NULL, &outcome));
    totals = record_run(machine, &script.commands[0], &(struct record_sink){save, NULL}, transcript_begin(), &outcome);
    return outcome.verdict;
}

#define SMALL    " -c 1024 stream size=64k"
#define FILTERED "record -e ibs_op/strmst=1/" SMALL

static void keeps_exactly_the_samples_asked_for(void **state)
{
    (void)state;
    assert_int_equal(record(toy_board(1, TOY_ZEN6), "record -n 5000 -e ibs_op/strmst=1/" SMALL), VERDICT_PASS);
    assert_true(toy.visits > 3); /* so the count was carried from visit to visit */
    assert_int_equal(saved, 5000);
    expect_contains(transcript(), "samples: 5000 kept, 0 lost, 0 empty, 0 foreign, 0 late\n");
    expect_contains(transcript(), "streaming: 5000 of 5000 (100.0%), told by StrmSt\n");
    assert_int_equal(transcript_count("StrmSt 1"), 3);
}

static void without_the_flag_streaming_stores_are_told_by_rip(void **state)
{
    (void)state;
    assert_int_equal(record(toy_board(1, TOY_ZEN4), "record" SMALL), VERDICT_PASS);
    assert_in_range(totals.streaming, 1, totals.kept - 1);
    expect_contains(transcript(), "told by RIP");
    assert_int_equal(record(toy_board(1, TOY_ZEN4), "record" SMALL " insn=mov"), VERDICT_PASS);
    assert_int_equal(totals.streaming, 0);
}

static void clear_flag(struct op_regs *op)
{
    op->data2 = 0;
}

static void set_flag(struct op_regs *op)
{
    op->data2 = OP_DATA2_STRM_ST;
}

static void move_address(struct op_regs *op)
{
    op->lin_addr -= GIB;
}

static void hide_address(struct op_regs *op)
{
    op->data3 &= ~OP_DATA3_LIN_ADDR_VALID;
}

static void move_rip(struct op_regs *op)
{
    op->rip += GIB;
}

static void each_wrong_record_fails_with_its_cause(void **state)
{
    (void)state;
    static const struct {
        void (*spoil)(struct op_regs *op);
        const char *line, *cause;
    } cases[] = {
        {clear_flag, "record" SMALL, "streaming stores with StrmSt clear"},
        {clear_flag, FILTERED, "streaming stores with StrmSt clear"},
        {set_flag, "record" SMALL " insn=mov", "ordinary stores with StrmSt set"},
        {move_address, FILTERED, "address outside the buffer"},
        {hide_address, FILTERED, "has a valid address"},
        {move_rip, "record stream size=64k", "none of 200 samples is a store"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct machine *machine = toy_board(1, TOY_ZEN6);
        toy.spoil = cases[i].spoil;
        assert_int_equal(record(machine, cases[i].line), VERDICT_FAIL);
        expect_contains(outcome.cause, cases[i].cause);
    }
}

static void what_documents_leave_open_is_not_judged(void **state)
{
    (void)state;
    const struct machine *machine = toy_board(1, TOY_ZEN6);
    toy.spoil = clear_flag;
    assert_int_equal(record(machine, "record" SMALL " mem=uc"), VERDICT_PASS);
    toy.spoil = set_flag;
    assert_int_equal(record(machine, "record" SMALL " insn=mov mem=wc"), VERDICT_PASS);
    assert_int_equal(record(machine, "record" SMALL " insn=maskmovdqu"), VERDICT_PASS);
}

static void a_storm_in_the_handler_is_a_warning(void **state)
{
    (void)state;
    const struct machine *machine = toy_board(1, TOY_ZEN6);
    toy.spoil = move_rip;
    assert_int_equal(record(machine, "record -c 144 stream size=64k"), VERDICT_PASS);
    assert_int_equal(outcome.warnings, 1);
    expect_contains(transcript(), "200 foreign");
}

static void each_broken_unit_fails_with_its_cause(void **state)
{
    (void)state;
    static const char *const causes[] = {
        [TOY_DEAD] = "ibs_op gave 0 of 200 samples",
        [TOY_FILTER_IGNORED] = "break the filter strmst",
        [TOY_FILTER_STALLS] = "the filter stalls",
        [TOY_NMI_LOST] = "lost NMI",
    };
    for (unsigned sampling = TOY_DEAD; sampling < COUNT_OF(causes); sampling++) {
        const struct machine *machine = toy_board(1, TOY_ZEN6);
        toy.sampling = sampling;
        assert_int_equal(record(machine, FILTERED), VERDICT_FAIL);
        expect_contains(outcome.cause, causes[sampling]);
    }
}

static void an_unsatisfiable_filter_is_an_error(void **state)
{
    (void)state;
    static const char *const lines[] = {
        FILTERED " insn=mov",
        "record -e ibs_op/ldlat=256/" SMALL,
        "record -e ibs_op/l3missonly=1/ branch",
        "record -e ibs_op/exclude_user=1/" SMALL,
        "record -e ibs_op/exclude_kernel=1/" SMALL " code=high",
        "record -e ibs_op/ldlat=256/ -c 1024 load size=64k", /* only the control can tell this one */
    };
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        assert_int_equal(record(toy_board(1, TOY_ZEN6), lines[i]), VERDICT_ERROR);
        expect_contains(outcome.cause, "the workload cannot satisfy the filter");
    }
}

static void a_thousand_cpus_print_as_groups_and_the_odd_one_is_named(void **state)
{
    (void)state;
    const struct machine *machine = toy_board(1024, TOY_ZEN6);
    toy.odd_cpu = 700;
    toy.hangs = true;
    assert_int_equal(record(machine, "record -C all -n 4 -c 256 -e ibs_op/strmst=1/ stream size=4k"), VERDICT_FAIL);
    assert_int_equal(totals.cpus.passed, 1023);
    assert_int_equal(totals.cpus.asked, 1024);
    assert_int_equal(saved, 4 * 1023);
    assert_string_equal(outcome.cause, "cpu 700 (socket 1, core 188, APIC id 45875900): the CPU hung");
    expect_contains(transcript(), "cpus: 0-699,701-1023 PASS");
    expect_contains(transcript(), "cpus: 700 FAIL the CPU hung\n");
    assert_int_equal(transcript_count("cpus: "), 3);
}

static void escape_is_an_error_that_keeps_what_came(void **state)
{
    (void)state;
    const struct machine *machine = toy_board(4, TOY_ZEN6);
    toy.visits_until_escape = 2;
    assert_int_equal(record(machine, "record -C all -n 100000" SMALL), VERDICT_ERROR);
    expect_contains(outcome.cause, "aborted with Esc");
    assert_int_equal(toy.visits, 2);
    assert_in_range(saved, 1, 99999);
    expect_contains(transcript(), "contents not verified");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keeps_exactly_the_samples_asked_for),
        cmocka_unit_test(without_the_flag_streaming_stores_are_told_by_rip),
        cmocka_unit_test(each_wrong_record_fails_with_its_cause),
        cmocka_unit_test(what_documents_leave_open_is_not_judged),
        cmocka_unit_test(a_storm_in_the_handler_is_a_warning),
        cmocka_unit_test(each_broken_unit_fails_with_its_cause),
        cmocka_unit_test(an_unsatisfiable_filter_is_an_error),
        cmocka_unit_test(a_thousand_cpus_print_as_groups_and_the_odd_one_is_named),
        cmocka_unit_test(escape_is_an_error_that_keeps_what_came),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
