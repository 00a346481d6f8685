/* The model's mutants, odd records, conjunctions, and the defects that need more than a row in a table. */
#include "tests/unit/model/rig.h"

#include <stdio.h>
#include <string.h>

#define PERIOD 256
#define N      1000

static struct record healthy[N];

static void sample_mix(const char *options, enum unit_id unit, size_t count)
{
    rig_reset(options);
    RIG_LOAD({LOAD}, {STREAMING_STORE, .address = DATA_BASE + PAGE_BYTES}, {STORE}, {NOT}, {CALL});
    rig_sample(unit, unit == UNIT_FETCH ? FETCH_EVENT(64) : OP_EVENT(PERIOD), count);
}

TEST(the_fields_cover_the_registers_of_zen_6_once)
{
    uint64_t covered[IBS_REG_COUNT] = {0};
    for (size_t i = 0; i < record_field_count; i++) {
        assert_int_equal(covered[record_fields[i].reg] & record_fields[i].bits, 0);
        covered[record_fields[i].reg] |= record_fields[i].bits;
    }
    rig_reset("");
    for (enum ibs_register reg = 0; reg < IBS_REG_COUNT; reg++)
        if (reg != IBS_CTL && reg != OP_CTL2 && reg != FETCH_CTL2 && reg != PROF_CTL2 && reg != PROF_SPARE)
            assert_int_equal(covered[reg], register_bits(cpus, reg));
}

TEST(a_stuck_mutant_changes_its_bit_and_no_other)
{
    enum {
        RECORDS = 10
    };
    for (const struct record_field *field = record_fields; field < record_fields + record_field_count; field++) {
        enum unit_id unit = unit_of(field->reg);
        int bit = 63 - __builtin_clzll(field->bits);
        sample_mix("", unit, RECORDS);
        memcpy(healthy, rig.records, RECORDS * sizeof *healthy);
        for (int level = 0; level <= 1; level++) {
            char option[LOG_LINE_BYTES];
            snprintf(option, sizeof option, "mutant=%s:%d:stuck%d", register_names[field->reg], bit, level);
            sample_mix(option, unit, RECORDS);
            for (size_t i = 0; i < RECORDS; i++)
                healthy[i].regs[field->reg] = (healthy[i].regs[field->reg] & ~BIT(bit)) | bits_if(level, BIT(bit));
            assert_memory_equal(rig.records, healthy, RECORDS * sizeof *healthy);
        }
    }
}

TEST(a_flip_shows_in_one_record_of_20_on_the_chosen_cpu)
{
    sample_mix("core=plain mutant=op_rip:40:flip", UNIT_OP, N);
    assert_in_range(RIG_FLAGGED(OP_RIP, BIT(40)), 25, 80);
    sample_mix("core=plain mutant=op_rip:40:stuck1 cpu_with_fault=1", UNIT_OP, N);
    assert_int_equal(RIG_FLAGGED(OP_RIP, BIT(40)), 0);

    static const char *const refused[][2] = {
        {"mutant=OP_RIP", "REGISTER:BIT"},  {"mutant=OP_RIP:1", "REGISTER:BIT"},
        {"mutant=OP_RIB:1:flip", "OP_RIP"}, {"mutant=OP_RIP:64:flip", "63"},
        {"mutant=OP_RIP:1:flop", "flip"},   {"mutant=OP_DATA2:3:flip", "bit 3 of OP_DATA2 is in no field"}};
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        assert_false(rig_try(refused[i][0]));
        expect_contains(rig.log, refused[i][1]);
    }
}

TEST(an_odd_record_has_one_wrong_field)
{
    rig_reset("");
    for (unsigned round = 0; round < N; round++) {
        struct sample sample = {.unit = round % UNIT_COUNT};
        make_odd(cpus, &sample);
        unsigned wrong = 0;
        for (size_t i = 0; i < record_field_count; i++)
            wrong += (sample.regs[record_fields[i].reg] & record_fields[i].bits) != 0;
        assert_int_equal(wrong, 1);
    }
    sample_mix("core=plain odd=1", UNIT_OP, N);
    assert_in_range(N - rig_count(OP_RIP, ~BITS(7, 0), CODE_BASE), 10, 60); /* one of 36 fields */
}

/* Every kind after every kind, with data of every shape, and the code at every alignment. */
static void load_variety(uint64_t conditions)
{
    static const struct line kinds[] = {{LOAD},
                                        {STORE},
                                        {STREAMING_STORE},
                                        {UPDATE},
                                        {NOT},
                                        {CALL},
                                        {RET},
                                        {JMP},
                                        {JNZ, .skips_at_random = true},
                                        {CMP},
                                        {CODE("\xf0\x48\x01\x07")},
                                        {CODE("\x0f\x18\x0f")},
                                        {CODE("\x66\x8b\x07")},
                                        {CODE("\x88\x07")},
                                        {CODE("\x00\x07")},
                                        {CODE("\xf0\x00\x07")},
                                        {CODE("\x0f\x10\x07")},
                                        {CODE("\x0f\x11\x07")},
                                        {CODE("\x0f\x2b\x07")},
                                        {JNZ}};
    static const uint64_t offsets[] = {0, 3, PAGE_BYTES - 1};
    struct line lines[50];
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        lines[i] = kinds[between(0, COUNT_OF(kinds) - 1)];
        lines[i].address = DATA_BASE + offsets[between(0, 2)] + bits_if(conditions & BIT(DATA_HIGH), BITS(63, 47));
    }
    static const struct line ends[] = {{CALL}, {RET}, {JMP}, {JNZ}};
    lines[COUNT_OF(lines) - 1] = ends[between(0, COUNT_OF(ends) - 1)];
    if (one_in(2))
        lines[COUNT_OF(lines) - 2] = (struct line){CMP};
    rig.code_base = CODE_BASE + between(0, 63) + bits_if(conditions & BIT(CODE_HIGH), BITS(63, 47));
    rig.page_size = conditions & BIT(DATA_IN_1G) ? PAGE_1G : conditions & BIT(DATA_IN_4K) ? PAGE_4K : PAGE_2M;
    rig.data_type = conditions & BIT(DATA_WC) ? TYPE_WC : conditions & BIT(DATA_UC) ? TYPE_UC : TYPE_WB;
    rig_load(lines, COUNT_OF(lines));
}

#define MARK BIT(55) /* of the record's address, to show where the conjunction struck */

static size_t strikes(uint64_t conditions)
{
    enum unit_id unit = conditions & BIT(IS_FETCH) ? UNIT_FETCH : UNIT_OP, other = UNIT_FETCH + UNIT_OP - unit;
    const struct unit_layout *layout = &layouts[unit];
    config.conjunction.reg = layout->address;
    config.conjunction.bits = MARK;
    load_variety(conditions);
    bool high = rig.code_base & MARK;
    rig_write(0, layout->ctl2,
              bits_if(conditions & BIT(BIT63_FILTER_ON), high ? layout->drop_low : layout->drop_high) |
                  bits_if(conditions & BIT(STRMST_FILTER_ON), OP_CTL2_STREAMING_ONLY));
    rig_write(0, layouts[other].ctl, bits_if(conditions & BIT(BOTH_UNITS_RUN), layouts[other].enable | UINT16_MAX));
    uint64_t op_event = OP_EVENT(MIN_OP_PERIOD) & ~bits_if(conditions & BIT(COUNTS_CYCLES), OP_COUNT_OPS);
    rig_sample(unit, unit == UNIT_OP ? op_event : FETCH_EVENT(PERIOD_STEP), 50);
    return rig_count(layout->address, MARK, high ? 0 : MARK);
}

TEST(every_conjunction_drawn_can_occur)
{
    for (unsigned seed = 0; seed < 100; seed++) {
        char options[LOG_LINE_BYTES];
        snprintf(options, sizeof options, "odd=0 conjunction=%u", seed);
        rig_reset(options);
        expect_contains(rig.log, " wrong (bit ");
        assert_int_equal(__builtin_popcountll(config.conjunction.conditions), 3);
        for (unsigned programs = 0; !strikes(config.conjunction.conditions); programs++)
            if (programs == 2000)
                fail_msg("%s never strikes", rig.log);
    }
}

TEST(a_defect_that_needs_a_context_spares_the_rest)
{
    rig_reset("core=plain fault=store_after_load_shows_load");
    RIG_LOAD({LOAD}, {STORE}, {STORE}, {JMP});
    rig_sample(UNIT_OP, OP_EVENT(PERIOD), N);
    assert_int_equal(RIG_FLAGGED(OP_DATA3, DATA3_LOAD | DATA3_STORE), rig_count_at(1));
    assert_true(rig_count_at(1) > 0 && rig_count_at(2) > 0);
}

TEST(code_that_is_stored_to_gets_stale_records)
{
    for (int to_code = 0; to_code <= 1; to_code++) {
        rig_reset("core=plain fault=stale_after_code_changes");
        RIG_LOAD({STORE, .address = to_code ? CODE_BASE + 4 : DATA_BASE}, {NOT}, {JMP});
        rig_sample(UNIT_OP, OP_EVENT(PERIOD), N);
        assert_int_equal(RIG_FLAGGED(OP_DATA3, DATA3_STORE) != rig_count_at(0), to_code);
    }
}

TEST(a_filter_leaks_one_in_100)
{
    rig_reset("core=plain fault=strmst_filter_leaks");
    RIG_LOAD({STORE}, {JMP});
    rig_write(0, OP_CTL2, OP_CTL2_STREAMING_ONLY);
    rig_sample(UNIT_OP, OP_EVENT(PERIOD), 200);
    assert_in_range(counters.rejected / rig.record_count, 60, 170);
}

TEST(a_stop_may_need_repeating)
{
    for (int by_dis = 0; by_dis <= 1; by_dis++) {
        rig_reset("fault=stop_needs_repeating");
        rig_write(0, OP_CTL, OP_EVENT(PERIOD));
        for (int stops = 1; stops <= 2; stops++) {
            rig_write(0, by_dis ? OP_CTL2 : OP_CTL, bits_if(by_dis, CTL2_DISABLE));
            assert_int_equal(unit_is_counting(cpus, UNIT_OP), stops == 1);
        }
    }
}

TEST(periods_go_wrong)
{
    rig_reset("core=plain fault=period_change_ignored,long_op_period_never_ends");
    rig_write(0, OP_CTL, OP_EVENT(PERIOD));
    rig_write(0, OP_CTL, OP_EVENT(2 * PERIOD));
    assert_int_equal(unit_distance(cpus, UNIT_OP), PERIOD - 1);
    rig_write(0, OP_CTL, 0);
    rig_write(0, OP_CTL, OP_EVENT(0) | BIT(23));
    assert_int_equal(unit_distance(cpus, UNIT_OP), BIT(23) - 1);
    rig_write(0, OP_CTL, 0);
    rig_write(0, OP_CTL, OP_EVENT(0) | BIT(24));
    assert_true(unit_distance(cpus, UNIT_OP) > UINT32_MAX);
}

/* CPU 1 is the sibling of CPU 0. */
static void sample_beside(const char *options, unsigned other)
{
    rig_reset(options);
    RIG_LOAD({STREAMING_STORE}, {JMP});
    rig_write(other, OP_RIP, 1);
    rig_write(other, OP_CTL2, OP_CTL2_STREAMING_ONLY);
    rig_write(other, OP_CTL, OP_EVENT(4 * PERIOD));
    rig_sample(UNIT_OP, OP_EVENT(PERIOD), N);
}

TEST(threads_disturb_each_other)
{
    for (unsigned other = 1; other <= 2; other++) {
        sample_beside("core=plain fault=siblings_share_filter", other);
        assert_int_equal(rig_count_at(1) == 0, other == 1);
        sample_beside("core=plain fault=siblings_share_period", other);
        assert_int_equal(rig.instructions / N > 3 * PERIOD, other == 1);
    }
    sample_beside("core=plain fault=records_cross_threads,nmi_lost_when_many_sample", 9);
    assert_in_range(rig_count(OP_RIP, UINT64_MAX, 1), 30, 100);
    assert_in_range(rig.polled, 80, 170);
    sample_mix("core=plain fault=records_cross_threads,nmi_lost_when_many_sample", UNIT_OP, N);
    assert_int_equal(rig.polled + N, rig_count(OP_RIP, ~BITS(7, 0), CODE_BASE));

    rig_reset("fault=fetch_ctl_shared");
    rig_write(3, FETCH_CTL, 0x1234);
    assert_int_equal(rig_read(0, FETCH_CTL), 0x1234);
}

TEST(sampling_dies_under_load_or_after_a_halt)
{
    sample_mix("fault=sampling_dies_under_load,sampling_dies_after_halt", UNIT_OP, 10);
    assert_int_equal(rig.record_count, 10);
    rig_write(0, OP_CTL, OP_EVENT(PERIOD));
    units_note_halt(cpus, DEPTH_HLT);
    assert_int_equal(unit_distance(cpus, UNIT_OP), NEVER);
    rig_write(0, OP_CTL, 0);
    for (unsigned i = 0; i < RIG_CPUS; i++)
        cpus[i].busy = true;
    rig_sample(UNIT_OP, OP_EVENT(PERIOD), 10);
    assert_int_equal(rig.record_count, 0);
}
