/* The memory profiler. tests/qemu/model.sh has its route. */
#include "tests/unit/model/rig.h"

#include <stdio.h>

#define N      2000
#define PERIOD 1024
#define HIGH   BITS(63, 47)
#define FIXED  (2 * GIB)

static void reset(const char *switches)
{
    char options[LOG_LINE_BYTES];
    snprintf(options, sizeof options, "core=plain fault=%s", switches);
    rig_reset(options);
    RIG_LOAD({LOAD, STREAM}, {STORE, .address = FIXED | HIGH}, {CODE("\x0f\x18\x0f"), .address = FIXED + 64}, {IMUL},
             {JMP});
}

static void sample(const char *switches, uint64_t more_ctl, uint64_t ctl2)
{
    reset(switches);
    rig_write(0, PROF_CTL2, ctl2);
    rig_sample(UNIT_PROFILER, OP_EVENT(PERIOD) | more_ctl, N);
}

TEST(a_record_has_the_access_and_its_source)
{
    reset("");
    rig.home.node = 2;
    rig_sample(UNIT_PROFILER, OP_EVENT(PERIOD), N);
    assert_share(rig_count(PROF_DATA3, UINT64_MAX, 0x160081), 20); /* a load that misses */
    assert_share(rig_count(PROF_DATA3, UINT64_MAX, 0x060002), 20);
    assert_share(rig_count(PROF_DATA3, UINT64_MAX, 0x260001), 20);
    for (const struct record *record = rig.records; record < rig.records + N; record++) {
        uint64_t data3 = record->regs[PROF_DATA3];
        if (data3 & DATA3_STORE)
            assert_true(record->regs[PROF_LINEAR] == (FIXED | HIGH) && record->regs[PROF_PHYSICAL] == FIXED);
        if ((data3 & DATA3_LOAD) && (data3 & DATA3_L2_MISS))
            assert_int_equal(record->regs[PROF_DATA2], 0x213);
    }
    assert_int_equal(rig_read(0, OP_DATA3) | rig_read(0, DC_LINEAR) | rig_read(0, OP_CTL), 0);
}

static uint64_t distance_with(const char *switches, uint64_t ctl, uint64_t ctl2)
{
    reset(switches);
    config.op_cycles = 4;
    config.faults[FAULT_profiler_never_random] = true;
    rig_write(0, PROF_CTL2, ctl2);
    rig_write(0, PROF_CTL, ctl);
    return unit_distance(cpus, UNIT_PROFILER) + 1;
}

TEST(it_counts_ops_or_cycles_unless_dis_is_set)
{
    uint64_t ops = OP_EVENT(PERIOD), cycles = ops & ~OP_COUNT_OPS;
    assert_int_equal(distance_with("", ops | BIT(26), 0), PERIOD + BIT(26));
    assert_int_equal(distance_with("", cycles, 0), PERIOD / 4);
    assert_int_equal(distance_with("", ops, CTL2_DISABLE), NEVER + 1);
    assert_int_equal(distance_with("profiler_dis_ignored", ops, CTL2_DISABLE), PERIOD);
    assert_int_equal(distance_with("profiler_never_counts", ops, 0), NEVER + 1);
    assert_int_equal(distance_with("profiler_period_doubled", ops, 0), 2 * PERIOD);
    assert_int_equal(distance_with("profiler_period_extension_ignored", ops | BIT(26), 0), PERIOD);
    assert_int_equal(distance_with("profiler_always_counts_cycles", ops, 0), PERIOD / 4);
    assert_int_equal(distance_with("profiler_always_counts_ops", cycles, 0), PERIOD);
    sample("", 0, 0);
    assert_in_range(rig.instructions / N, PERIOD - 68, PERIOD - 58); /* it starts at random */
}

TEST(each_filter_keeps_what_it_should_and_drops_the_rest_silently)
{
    sample("", OP_L3_MISS_ONLY, 0);
    assert_true(RIG_FLAGGED(PROF_DATA3, DATA3_L2_MISS) == N && rig.nmis == N);
    sample("profiler_has_more_fields", OP_LATENCY_FILTER | field_make(2, OP_LATENCY_LIMIT), 0);
    for (const struct record *record = rig.records; record < rig.records + rig.record_count; record++)
        assert_true(field_get(record->regs[PROF_DATA3], DATA3_MISS_LATENCY) > 384 &&
                    record->regs[PROF_SPARE] == CODE_BASE);
    size_t slow = rig.record_count, rejected = counters.rejected;
    sample("profiler_threshold_low", OP_LATENCY_FILTER | field_make(2, OP_LATENCY_LIMIT), 0);
    assert_true(slow > N / 2 && counters.rejected < rejected / 2);

    sample("", 0, OP_CTL2_DROP_LOW);
    assert_int_equal(rig.record_count, 0);
    sample("", 0, OP_CTL2_DROP_HIGH);
    assert_true(rig.record_count == N && !counters.rejected);
    sample("profiler_bit63_tests_data", 0, OP_CTL2_DROP_HIGH);
    assert_int_equal(RIG_FLAGGED(PROF_DATA3, DATA3_STORE), 0);
    sample("profiler_l3miss_filter_inverted", OP_L3_MISS_ONLY, 0);
    assert_int_equal(RIG_FLAGGED(PROF_DATA3, DATA3_LOAD | DATA3_L2_MISS), 0);
}

/* The op unit takes one record, which nobody reads, while the profiler takes many. Returns its DC_LINAD. */
static uint64_t sample_beside_op_unit(const char *switches)
{
    reset(switches);
    rig_write(0, OP_CTL, OP_EVENT(PERIOD) | OP_L3_MISS_ONLY);
    rig_sample(UNIT_PROFILER, OP_EVENT(PERIOD), 200);
    return rig_read(0, OP_CTL) & OP_VALID ? rig_read(0, DC_LINEAR) : 0;
}

TEST(it_is_independent_of_the_op_unit)
{
    uint64_t address = sample_beside_op_unit("");
    assert_true(address && address != rig_read(0, PROF_LINEAR) && RIG_FLAGGED(PROF_DATA3, DATA3_STORE) > 20);
    assert_int_equal(sample_beside_op_unit("profiler_starves_op"), 0);
    address = sample_beside_op_unit("profiler_overwrites_op_address");
    assert_int_equal(address, rig_read(0, PROF_LINEAR));
    sample_beside_op_unit("op_starves_profiler");
    assert_int_equal(rig.record_count, 0);
    sample_beside_op_unit("profiler_obeys_op_filters");
    assert_int_equal(RIG_FLAGGED(PROF_DATA3, DATA3_STORE), 0);
}

TEST(sources_and_addresses_may_be_odd_or_wrong)
{
    reset("profiler_far_dram_is_7,profiler_source_often_missing");
    rig.home.node = 1;
    rig_sample(UNIT_PROFILER, OP_EVENT(PERIOD) | OP_L3_MISS_ONLY, N);
    assert_share(rig_count(PROF_DATA2, UINT64_MAX, 0x17), 94);
    sample("profiler_dram_shown_as_cache", OP_L3_MISS_ONLY, 0);
    assert_int_equal(rig_count(PROF_DATA2, UINT64_MAX, SOURCE_NODE_CACHE), N);
    sample("profiler_address_rarely_wrong", OP_L3_MISS_ONLY, 0);
    assert_in_range(RIG_FLAGGED(PROF_LINEAR, BIT(30)), 7, 36);
    sample("profiler_physical_is_linear", 0, 0);
    assert_true(RIG_FLAGGED(PROF_PHYSICAL, BIT(51)) >= RIG_FLAGGED(PROF_DATA3, DATA3_STORE));
}

TEST(what_no_document_allows_is_a_misuse)
{
    uint64_t value;
    reset("");
    rig_write(0, PROF_CTL, OP_EVENT(PERIOD_STEP));
    assert_int_equal(counters.misuses, 0);
    rig_write(0, PROF_CTL, field_make(1, OP_COUNT));
    rig_write(0, PROF_CTL, OP_EVENT(0));
    rig_write(0, PROF_CTL2, OP_CTL2_STREAMING_ONLY);
    rig_write(0, PROF_SPARE, 0);
    assert_int_equal(counters.misuses, 4);
    rig_reset("cpu=zen5");
    assert_false(ibs_access_msr(cpus, ibs_register_at(0xC0010380), false, &value));
}
