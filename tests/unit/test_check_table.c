/* The table of checks, and the ids that the release has promised. */
#include "lib/checks/checks.h"
#include "lib/checks/table.h"
#include "tests/unit/support/expect.h"

TEST(test_ids_are_unique_and_begin_with_their_group)
{
    for (size_t group = 0; group < check_group_count; group++) {
        for (size_t row = 0; row < check_groups[group]->count; row++) {
            const struct check_info *check = &check_groups[group]->checks[row];
            size_t namesakes = 0;
            for (size_t i = 0; check_at(i); i++) {
                namesakes += id_listed(check_at(i)->id, check->id);
            }
            assert_int_equal(namesakes, 1);
            assert_string_equal(check_group_name(check), check_groups[group]->name);
            assert_int_equal(check->kind == KIND_OBSERVATION, check->source == FROM_NOWHERE);
        }
    }
    assert_true(check_group_count <= OVERVIEW_GROUPS_MAX);
}

TEST(test_each_field_has_its_check)
{
    field_set fields = 0;
    for (size_t i = 0; check_at(i); i++) {
        if (check_at(i)->of_field) {
            assert_string_equal(check_at(i)->id, field_rules[check_at(i)->field].id);
            fields |= FIELD_BIT(check_at(i)->field);
        }
    }
    assert_int_equal(fields, FIELD_BIT(FIELD_COUNT) - 1);
}

TEST(test_released_ids_are_still_there)
{
    // NOLINTBEGIN(bugprone-suspicious-missing-comma): a group is one string
    static const char *const groups[] = {
        "setup.cpuid,setup.msrs,setup.readback,setup.lvt,setup.counter,setup.valid,setup.nmi,setup.rearm,"
        "setup.stop,setup.idle,setup.masked,setup.lost,setup.doubled",
        "count.ops,count.half,count.long,count.mode,count.min,count.curcnt,count.preset",
        "op.rip,op.skid,op.plain,op.load,op.store,op.rmw,op.stale,op.timing,op.hold,op.steady,op.intact,"
        "op.extras",
        "mem.linear,mem.physical,mem.width,mem.wide,mem.misalign,mem.locked,mem.type,mem.pagesize,"
        "mem.prefetch,mem.miss,mem.source,mem.l3,mem.mmio,mem.latency,mem.tlb,mem.rmtnode",
        "branch.retired,branch.taken,branch.target,branch.return,branch.misp,branch.phantom",
        "strmst.movnti,strmst.movntq,strmst.sse,strmst.avx,strmst.plain,strmst.loads,strmst.address,"
        "strmst.only,strmst.none,strmst.restart,strmst.quiet,strmst.clear,strmst.yield,strmst.local,"
        "strmst.remote,strmst.status,strmst.census",
        "fetch.sample,fetch.linear,fetch.physical,fetch.period,fetch.complete,fetch.miss,fetch.tlb,"
        "fetch.random,fetch.both",
        "filter.bits,filter.l3miss,filter.ldlat,filter.bit63,filter.fetchl3,filter.fetchlat,filter.fetch63,"
        "filter.dis",
        "cpus.caps,cpus.route,cpus.records,cpus.rate,cpus.latency,cpus.private",
    };
    // NOLINTEND(bugprone-suspicious-missing-comma)
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        assert_true(suite_ids_valid(groups[i], &(struct outcome){0}));
    }
}

TEST(test_a_bad_id_is_named)
{
    static const char *const cases[][2] = {
        {"op,strmts", "'strmts'; did you mean 'strmst'"},
        {"op.laod", "'op.laod'; did you mean 'op.load'"},
        {"op.", "'op.'"},
        {"op,,mem", "''"},
        {"op.load.x", "'op.load.x'"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct outcome outcome = {0};
        assert_false(suite_ids_valid(cases[i][0], &outcome));
        expect_outcome(&outcome, VERDICT_ERROR, cases[i][1]);
    }
}

TEST(test_list_prints_every_check)
{
    suite_list(transcript_begin());
    expect_narrow_lines(transcript());
    for (size_t i = 0; check_at(i); i++) {
        expect_contains(transcript(), check_at(i)->id);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_ids_are_unique_and_begin_with_their_group),
        cmocka_unit_test(test_each_field_has_its_check),
        cmocka_unit_test(test_released_ids_are_still_there),
        cmocka_unit_test(test_a_bad_id_is_named),
        cmocka_unit_test(test_list_prints_every_check),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
