/* Every row of the table is well formed, and the kernels that need no privilege run on this CPU. */
#include "lib/base/text.h"
#include "lib/check/check.h"
#include "lib/check/table.h"
#include "lib/check/trial.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/native.h"

#define MARGIN_BYTES (64 * KIB)

TEST(test_ids_are_unique_and_begin_with_their_group)
{
    for (size_t group = 0; group < check_group_count; group++) {
        for (size_t row = 0; row < check_groups[group]->count; row++) {
            const struct check *check = &check_groups[group]->checks[row];
            size_t namesakes = 0;
            for (size_t i = 0; check_at(i); i++) {
                namesakes += check_listed(check_at(i), check->id);
            }
            assert_int_equal(namesakes, 1);
            assert_true(check_listed(check, check_groups[group]->name));
            assert_true(check_ids_valid(check->id, &(struct outcome){0}));
        }
    }
}

TEST(test_rows_have_one_judge_and_real_kernels)
{
    struct machine machine = native_machine();
    for (size_t i = 0; check_at(i); i++) {
        const struct check *check = check_at(i);
        assert_true(!!check->judge + !!check->procedure + !!check->compare <= 1);
        assert_true(check->procedure || check->compare || check->trial_count);
        assert_in_range(check->trial_count, 0, TRIALS_MAX);
        assert_int_equal(check->kind == KIND_OBSERVATION, check->source == FROM_NOWHERE);
        for (size_t n = 0; n < check->trial_count; n++) {
            const struct trial *trial = &check->trials[n];
            assert_non_null(program_find(&machine.kernels, trial->kernel));
            assert_false(trial->follows_control && n == 0);
            assert_false(trial->memory != MEMORY_WB && trial->pages == PAGES_FIRMWARE);
            assert_false(check->kind == KIND_OBSERVATION && trial->expect->field);
        }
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
        assert_false(check_ids_valid(cases[i][0], &outcome));
        expect_outcome(&outcome, VERDICT_ERROR, cases[i][1]);
    }
}

TEST(test_list_prints_every_check)
{
    check_list(transcript_begin());
    expect_narrow_lines(transcript());
    for (size_t i = 0; check_at(i); i++) {
        expect_contains(transcript(), check_at(i)->id);
    }
}

static bool runs_here(const struct program *kernel, uint32_t isa)
{
    for (uint32_t i = 0; i < kernel->insn_count; i++) {
        if (text_equal(kernel->insns[i].mnemonic, "invlpg")) {
            return false;
        }
    }
    return !(kernel->isa & ~isa);
}

static struct cpuid_regs no_leaves(uint32_t leaf, uint32_t subleaf)
{
    (void)leaf, (void)subleaf;
    return (struct cpuid_regs){0};
}

static void run_within_its_region(const struct machine *machine, struct evidence *evidence, uint64_t seed)
{
    static uint8_t margin[MARGIN_BYTES];
    struct cpu_ops cpu = native_cpu();
    struct outcome outcome = {0};
    uint64_t bytes = TRIAL_REGION_BYTES + evidence->trial->footprint;

    cpu.cpuid = no_leaves;
    assert_true(
        machine->allocate_region(&(struct region_request){.bytes = bytes + MARGIN_BYTES}, &evidence->region, &outcome));
    memcpy(margin, (void *)(evidence->region.physical + bytes), sizeof margin);
    assert_true(trial_prepare(&cpu, evidence, seed, &outcome));
    cpu.run(&evidence->job);
    assert_memory_equal(margin, (void *)(evidence->region.physical + bytes), sizeof margin);
    machine->release_region(&evidence->region);
}

TEST(test_kernels_return_and_write_only_their_region)
{
    struct machine machine = native_machine();
    for (size_t i = 0; check_at(i); i++) {
        for (size_t n = 0; n < check_at(i)->trial_count; n++) {
            struct evidence evidence = {.trial = &check_at(i)->trials[n]};
            evidence.job.kernel = program_find(&machine.kernels, evidence.trial->kernel);
            if (runs_here(evidence.job.kernel, machine.isa)) {
                run_within_its_region(&machine, &evidence, i + n);
            }
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_ids_are_unique_and_begin_with_their_group),
        cmocka_unit_test(test_rows_have_one_judge_and_real_kernels),
        cmocka_unit_test(test_a_bad_id_is_named),
        cmocka_unit_test(test_list_prints_every_check),
        cmocka_unit_test(test_kernels_return_and_write_only_their_region),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
