/* The model's performance counters, held against the records of the same run. */
#include "tests/model/ibs/pmc.h"
#include "tests/unit/model/rig.h"

#define SELECT(n)        (0xC0010200u + 2 * (n))
#define COUNT(n)         (0xC0010201u + 2 * (n))
#define LEGACY_SELECT(n) (0xC0010000u + (n))
#define LEGACY_COUNT(n)  (0xC0010004u + (n))
#define GLOBAL_CONTROL   0xC0000301u

/* Enabled, in ring 0. */
#define IN_RING_0  UINT64_C(0x420000)
#define OP_TAGS    UINT64_C(0x1004200CF)
#define FETCH_TAGS UINT64_C(0x100420088)

#define N    500
#define LAPS UINT64_C(100000)

/* Counter n counts the unit mask 1 << n. */
static void count_tags(const char *options, uint64_t event)
{
    rig_reset(options);
    for (uint32_t n = 0; n < 5; n++)
        rig_write_msr(SELECT(n), event | BIT(8 + n));
}

static uint64_t count_of(enum tag_event event)
{
    uint64_t by_msr = 0, by_rdpmc = 0;
    uint32_t n = (uint32_t)__builtin_ctz(event);
    assert_true(pmc_access_msr(cpus, COUNT(n), false, &by_msr) && pmc_read(cpus, n, &by_rdpmc));
    assert_int_equal(by_msr, by_rdpmc);
    return by_msr;
}

static void sample_streaming_stores(void)
{
    RIG_LOAD({STREAMING_STORE}, {STORE}, {JMP});
    rig_write(0, OP_CTL2, OP_CTL2_STREAMING_ONLY);
    rig_sample(UNIT_OP, OP_EVENT(256), N);
}

TEST(retired_tags_are_filtered_or_valid)
{
    count_tags("", OP_TAGS);
    sample_streaming_stores();
    assert_int_equal(count_of(TAG_VALID), N);
    assert_in_range(count_of(TAG_FILTERED), N * 3 / 2, N * 5 / 2);
    assert_int_equal(count_of(OP_RETIRED), count_of(TAG_FILTERED) + N);

    count_tags("fault=retired_tags_vanish", OP_TAGS);
    sample_streaming_stores();
    assert_true(count_of(OP_RETIRED) > count_of(TAG_FILTERED) + N + N / 2);
}

TEST(tags_on_the_wrong_path_do_not_retire)
{
    count_tags("core=plain wrong_path=40", OP_TAGS);
    RIG_LOAD({NOT}, {JNZ, .skips_at_random = true}, {NOT}, {JMP});
    rig_sample(UNIT_OP, OP_EVENT(1024), N);
    assert_int_equal(count_of(OP_RETIRED), N);
    assert_in_range(count_of(OP_TAGGED), 3 * N, 12 * N);
}

TEST(only_the_listed_unit_masks_count)
{
    RIG_LOAD({NOT}, {CALL});
    count_tags("cpu=zen5", OP_TAGS);
    rig_sample(UNIT_OP, OP_EVENT(256), N);
    assert_int_equal(count_of(OP_RETIRED), N);
    assert_int_equal(count_of(TAG_VALID), 0);

    count_tags("cpu=zen5", FETCH_TAGS);
    rig_sample(UNIT_FETCH, FETCH_EVENT(64), N);
    assert_int_equal(count_of(FETCH_TAGGED), N + count_of(FETCH_DROPPED));
    assert_in_range(count_of(TAG_VALID), 1, N * 3 / 4); /* erratum 1544 */

    count_tags("cpu=zen6", FETCH_TAGS);
    rig_sample(UNIT_FETCH, FETCH_EVENT(64), N);
    assert_int_equal(count_of(TAG_VALID), N);
    assert_int_equal(count_of(FETCH_DROPPED), 0);
}

TEST(the_ordinary_events_count_with_ibs_off)
{
    static const uint64_t events[] = {0xC0, 0xC1, 0xC2, 0x76}, in_a_lap[] = {7, 6, 2, 9};
    static const char *const parts[] = {"core=plain fusion=1", "cpu=fam15h-excavator core=plain fusion=1"};
    for (size_t part = 0; part < COUNT_OF(parts); part++) {
        rig_reset(parts[part]);
        RIG_LOAD({NOT}, {IMUL}, {CMP}, {JNZ}, {NOT}, {NOT}, {JMP});
        for (uint32_t n = 0; n < COUNT_OF(events); n++)
            rig_write_msr(LEGACY_SELECT(n), IN_RING_0 | events[n]);
        rig_run(UNIT_OP, 0, 1, 7 * LAPS);
        for (uint32_t n = 0; n < COUNT_OF(events); n++)
            assert_in_range(rig_read_msr(LEGACY_COUNT(n)), in_a_lap[n] * LAPS - 50, in_a_lap[n] * LAPS + 50);
    }
}

TEST(a_count_overflows_and_stops_when_it_is_disabled)
{
    rig_reset("");
    RIG_LOAD({NOT}, {JMP});
    rig_write_msr(COUNT(5), BITS(47, 0) - 9);
    rig_write_msr(SELECT(5), IN_RING_0 | 0xC0);
    rig_run(UNIT_OP, 0, 1, 100);
    rig_write_msr(SELECT(5), 0xC0);
    rig_run(UNIT_OP, 0, 1, 100);
    assert_int_equal(rig_read_msr(COUNT(5)), 90);
    assert_int_equal(rig_read_msr(GLOBAL_CONTROL - 1), BIT(5));
}

TEST(the_global_control_gates_a_counter_where_there_is_one)
{
    count_tags("fault=counters_globally_off", OP_TAGS);
    rig_write_msr(GLOBAL_CONTROL, BIT(1));
    sample_streaming_stores();
    assert_int_equal(count_of(OP_TAGGED), 0);
    assert_true(count_of(OP_RETIRED) > N);

    uint64_t value;
    rig_reset("cpu=zen3");
    assert_false(pmc_access_msr(cpus, GLOBAL_CONTROL, false, &value));
    assert_int_equal(pmc_cpuid_leaf().eax, 0);
}

TEST(the_firmwares_counter_is_left_alone_and_the_others_are_put_back)
{
    rig_reset("fault=firmware_uses_counter");
    uint64_t before = pmc_audit(cpus), saved = count_of(OP_RETIRED);
    rig_write_msr(COUNT(1), 0);
    assert_int_not_equal(pmc_audit(cpus), before);
    rig_write_msr(COUNT(1), saved);
    assert_int_equal(pmc_audit(cpus), before);
    assert_int_equal(counters.misuses, 0);
    rig_write_msr(SELECT(0), OP_TAGS);
    rig_write_msr(GLOBAL_CONTROL, BIT(1));
    assert_int_equal(counters.misuses, 2);
}
