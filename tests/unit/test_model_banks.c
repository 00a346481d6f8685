/* The model's machine-check banks. */
#include "tests/unit/model/rig.h"

#define MCG_CAP          0x179u
#define MCG_STATUS       0x17Au
#define LEGACY_STATUS(n) (0x401u + 4 * (n))
#define STATUS(n)        (0xC0002001u + 16 * (n))
#define DESTAT(n)        (0xC0002008u + 16 * (n))

#define VALID    BIT(63)
#define OVERFLOW BIT(62)
#define DEFERRED BIT(44)
#define MCIP     BIT(2)

static uint64_t read_msr(unsigned cpu, uint32_t msr)
{
    uint64_t value = 0;
    assert_true(mca_owns_msr(msr) && mca_access_msr(&cpus[cpu], msr, false, &value));
    return value;
}

static void sample(void)
{
    RIG_LOAD({NOT}, {JMP});
    rig_sample(UNIT_OP, OP_EVENT(256), 10);
}

TEST(healthy_banks_stay_empty_and_may_not_be_written)
{
    rig_reset("");
    sample();
    uint64_t value = 0, banks = (uint8_t)read_msr(1, MCG_CAP);
    assert_true(banks < (uint8_t)read_msr(0, MCG_CAP));
    for (uint32_t n = 0; n < banks; n++)
        assert_int_equal(read_msr(0, STATUS(n)) | read_msr(0, DESTAT(n)), 0);
    assert_int_equal(counters.misuses, 0);
    mca_access_msr(cpus, STATUS(0), true, &value);
    assert_false(mca_access_msr(&cpus[1], STATUS((uint32_t)banks), false, &value));
    assert_int_equal(counters.misuses, 2);
}

TEST(a_new_error_comes_while_ibs_samples)
{
    rig_reset("fault=mca_corrected_error,mca_error_in_destat");
    assert_int_equal(read_msr(0, STATUS(2)), 0);
    sample();
    assert_int_equal(read_msr(0, STATUS(2)) & (VALID | OVERFLOW), VALID);
    assert_int_equal(read_msr(0, STATUS(0)), 0);
    assert_true(read_msr(0, DESTAT(0)) & DEFERRED);

    rig_reset("fault=mca_corrected_error cpu_with_fault=1");
    sample();
    assert_int_equal(read_msr(0, STATUS(2)), 0);
}

TEST(a_new_error_on_an_old_one_sets_only_overflow)
{
    rig_reset("fault=mca_old_error,mca_corrected_error");
    uint64_t old = read_msr(0, STATUS(2));
    sample();
    assert_true(old & VALID);
    assert_int_equal(read_msr(0, STATUS(2)) ^ old, OVERFLOW);
}

TEST(parts_before_zen_have_only_the_legacy_registers)
{
    uint64_t value;
    rig_reset("cpu=fam15h fault=mca_deferred_error");
    sample();
    assert_true(read_msr(0, LEGACY_STATUS(0)) & DEFERRED);
    assert_false(mca_access_msr(cpus, STATUS(0), false, &value));
}

TEST(a_second_exception_needs_mcip_cleared)
{
    uint64_t zero = 0;
    rig_reset("");
    assert_true(mca_begin_exception(cpus) && (read_msr(0, MCG_STATUS) & MCIP));
    assert_false(mca_begin_exception(cpus));
    assert_true(mca_access_msr(cpus, MCG_STATUS, true, &zero) && mca_begin_exception(cpus));
    assert_int_equal(counters.misuses, 0);
}
