/* The liberties that a healthy core may take with a record. Each test turns one on, on the plain core. */
#include "tests/unit/model/rig.h"

#include <stdio.h>

#define N      2000
#define PERIOD 1024

static void sample_ops(const char *options)
{
    rig_reset(options);
    rig_sample(UNIT_OP, OP_EVENT(PERIOD), N);
    assert_int_equal(rig.record_count, N);
}

TEST(the_tail_of_a_long_instruction_has_the_next_rip)
{
    RIG_LOAD({STOSQ}, {JMP}, {MFENCE}, {JMP});
    sample_ops("core=plain tail=40");
    assert_share(rig_count_at(1) + rig_count_at(3), 50);
    assert_share(RIG_FLAGGED(OP_DATA, DATA_BRANCH), 30);
}

TEST(a_fetch_may_follow_an_earlier_programs_target)
{
    rig_reset("core=plain block=64 stale_fetches=20");
    RIG_LOAD({NOT}, {JMP});
    for (unsigned start = 0; start < OLD_TARGETS; start++)
        rig_sample(UNIT_FETCH, FETCH_EVENT(64), 10);
    rig.code_base += GIB;
    rig_sample(UNIT_FETCH, FETCH_EVENT(64), N);
    size_t stale = rig_count(FETCH_LINEAR, GIB, 0);
    assert_share(stale, 20);
    assert_int_equal(rig_count(FETCH_CTL, FETCH_COMPLETE | FETCH_PHYSICAL_VALID, FETCH_COMPLETE), stale);
}

TEST(only_zen_5_has_leaky_filters_by_default)
{
    RIG_LOAD({STORE}, {JMP});
    rig_reset("core=plain leaks=10");
    rig_sample(UNIT_OP, OP_EVENT(PERIOD) | OP_L3_MISS_ONLY, 200);
    assert_in_range(counters.rejected, 1400, 2300);
    for (unsigned zen = 4; zen <= 6; zen++) {
        char options[32];
        snprintf(options, sizeof options, "cpu=zen%u core=3", zen);
        rig_reset(options);
        assert_int_equal(config.design.leak_odds != 0, zen == 5);
    }
}

TEST(an_access_in_parts_may_show_any_of_them)
{
    RIG_LOAD({VECTOR_LOAD, .address = DATA_BASE - 3});
    sample_ops("core=plain upper_part=50");
    assert_share(rig_count(DC_LINEAR, UINT64_MAX, DATA_BASE), 50);
    assert_share(rig_count(DC_PHYSICAL, UINT64_MAX, DATA_BASE), 50);

    RIG_LOAD({VECTOR_LOAD});
    rig_reset("core=plain uc_pieces=1");
    rig.data_type = TYPE_UC;
    rig_sample(UNIT_OP, OP_EVENT(PERIOD), N);
    assert_share(rig_count(DC_LINEAR, UINT64_MAX, DATA_BASE + 8), 50);
    assert_int_equal(rig_count(OP_DATA3, DATA3_WIDTH, field_make(4, DATA3_WIDTH)), N);
}

TEST(the_count_is_defined_only_while_en_is_set)
{
    static const char *const options[] = {"idle_count=0", "idle_count=1", "idle_count=2"};
    for (unsigned way = 0; way < COUNT_OF(options); way++) {
        rig_reset(options[way]);
        rig_write(0, OP_CTL, field_make(77, OP_COUNT));
        uint64_t count = field_get(rig_read(0, OP_CTL), OP_COUNT);
        assert_int_equal(count == 77, way == IDLE_AS_WRITTEN);
        assert_int_equal(count == 0, way == IDLE_ZERO);
        rig_write(0, OP_CTL, OP_EVENT(PERIOD) | field_make(77, OP_COUNT));
        assert_int_equal(field_get(rig_read(0, OP_CTL), OP_COUNT), 77);
    }
}

TEST(a_register_may_be_right_without_its_valid_bit)
{
    RIG_LOAD({IRET});
    sample_ops("core=plain lost_rips=60 truthful=50");
    assert_share(RIG_FLAGGED(OP_DATA, DATA_RIP_INVALID), 60);
    assert_share(rig_count_at(0), 70);
}

TEST(delivery_is_sampled_under_the_interrupted_rip)
{
    static const struct delivery delivery = {.rip = CODE_BASE, .gate = 0x1020, .stack = 0x8000};
    size_t at_gate = 0, marked = 0;
    rig_reset("core=plain nmi_ops=100 unmarked=50");
    for (unsigned round = 0; round < N; round++) {
        rig_write(0, OP_CTL, OP_EVENT(MIN_OP_PERIOD));
        units_note_return(cpus);
        assert_false(rig_read(0, OP_CTL) & OP_VALID);
        units_note_delivery(cpus, &delivery);
        assert_true((rig_read(0, OP_CTL) & OP_VALID) && rig_read(0, OP_RIP) == CODE_BASE);
        at_gate += (rig_read(0, OP_DATA3) & DATA3_LOAD) && rig_read(0, DC_LINEAR) == delivery.gate;
        marked += (rig_read(0, OP_DATA) & DATA_MICROCODE) != 0;
    }
    assert_in_range(at_gate, N / 5, N * 3 / 10);
    assert_in_range(marked, N * 4 / 10, N * 6 / 10);
}

TEST(an_op_with_no_access_keeps_stale_fields)
{
    RIG_LOAD({LOAD}, {NOT});
    sample_ops("core=plain stale_valid=100 no_work=100");
    assert_int_equal(RIG_FLAGGED(OP_DATA3, DATA3_PHYSICAL_VALID), N);
    assert_share(RIG_FLAGGED(OP_DATA3, DATA3_LINEAR_VALID), 50);
    assert_true(rig_count(OP_DATA3, DATA3_WIDTH, 0) < 10);
    for (const struct record *record = rig.records; record < rig.records + N; record++) {
        uint64_t data = record->regs[OP_DATA];
        assert_int_equal(field_get(data, DATA_TAG_TO_RETIRE) == field_get(data, DATA_COMPLETE_TO_RETIRE),
                         record->regs[OP_RIP] == rig_rip(1));
    }
}

TEST(an_untaken_branch_has_one_of_three_targets)
{
    RIG_LOAD({CODE("\x75\x20")}, {JMP});
    sample_ops("core=plain untaken=0");
    assert_int_equal(rig_count(BRANCH_TARGET, UINT64_MAX, rig_rip(1)), rig_count_at(0));
    sample_ops("core=plain untaken=1");
    assert_int_equal(rig_count(BRANCH_TARGET, UINT64_MAX, rig_rip(1) + 0x20), rig_count_at(0));
    sample_ops("core=plain untaken=2");
    assert_share(rig_count(BRANCH_TARGET, UINT64_MAX, rig_rip(0)), 100);
}

TEST(fusion_and_prediction_slip)
{
    RIG_LOAD({NOP}, {CMP}, {JNZ});
    sample_ops("core=plain fusion=1 fuse_slips=60");
    assert_share(rig_count(OP_DATA, DATA_FUSED | DATA_BRANCH, DATA_FUSED), 30);
    assert_share(rig_count(OP_DATA, DATA_FUSED | DATA_BRANCH, DATA_BRANCH), 20);
    assert_share(rig_count_at(2), 10);
    RIG_LOAD({JMP});
    sample_ops("core=plain jump_misses=20");
    assert_share(RIG_FLAGGED(OP_DATA, DATA_MISPREDICTED), 20);
}

TEST(a_shared_line_does_not_rise_twice)
{
    RIG_LOAD({NOT}, {JMP});
    for (int shared = 0; shared <= 1; shared++) {
        rig_reset(shared ? "core=plain shared_nmi=1" : "core=plain");
        rig_write(0, FETCH_CTL, FETCH_EVENT(PERIOD_STEP)); /* nobody takes its record */
        rig_sample(UNIT_OP, OP_EVENT(PERIOD), 10);
        assert_int_equal(rig.polled, shared ? 10 : 0);
    }
}

TEST(kinds_that_no_source_settles)
{
    RIG_LOAD({CODE("\x0f\x0d\x0f")}, {CODE("\x0f\x0d\x07")}); /* PREFETCHW and PREFETCH */
    sample_ops("core=plain prefetchw=1");
    assert_int_equal(RIG_FLAGGED(OP_DATA3, DATA3_STORE), rig_count_at(0));

    RIG_LOAD({STREAMING_STORE}, {STORE, .address = DATA_BASE + 8}, {STORE, .address = DATA_BASE + 64});
    sample_ops("core=plain wc_neighbours=100");
    assert_int_equal(RIG_FLAGGED(OP_DATA3, DATA3_WC), rig_count_at(1));

    RIG_LOAD({CODE("\x48\x89\x04\x24")}, {CODE("\x50")}); /* MOV [RSP], and PUSH */
    sample_ops("core=plain split=128 share=2");
    assert_share(rig_count_at(0), 67);
    assert_share(RIG_FLAGGED(OP_DATA3, DATA3_STORE), 67);
}

TEST(zen_5_is_like_its_published_records)
{
    RIG_LOAD({UPDATE, STREAM}, {STORE, .address = GIB, .stride = CACHE_LINE_BYTES, .span = GIB}, {JMP});
    sample_ops("cpu=zen5 nmi_ops=0 smi=0");
    assert_int_equal(RIG_FLAGGED(OP_DATA3, DATA3_LOAD | DATA3_STORE), rig_count_at(0));
    assert_int_equal(rig_count(OP_DATA3, DATA3_LOAD | DATA3_STORE | DATA3_MISS_LATENCY, DATA3_STORE), rig_count_at(1));
    assert_share(RIG_FLAGGED(OP_DATA3, DATA3_LOAD | DATA3_NO_MISS_BUFFER), 25);
    rig_sample(UNIT_FETCH, FETCH_EVENT(64), N);
    assert_share(rig_count(FETCH_CTL, FETCH_COMPLETE, 0), 22);
}
