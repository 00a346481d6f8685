/* On a healthy core, periods add up, tags fall fairly, misses are where they are forced, and the clock fits the
 * records. */
#include "tests/unit/model/rig.h"

#include <stdio.h>

#define N      2000
#define PERIOD 4096
#define CORES  8
#define MPERF  0xE7u
#define APERF  0xE8u

#define TIMED_INSTRUCTIONS 300000

static void draw_core(unsigned seed, const char *more)
{
    char options[LOG_LINE_BYTES];
    snprintf(options, sizeof options, "core=%u seed=%u odd=0 smi=0 %s", seed, seed, more);
    rig_reset(options);
}

static uint64_t field_of(const struct record *record, enum ibs_register reg, uint64_t field)
{
    return field_get(record->regs[reg], field);
}

TEST(a_gap_is_the_period_less_the_random_start)
{
    RIG_LOAD({NOT}, {LOAD}, {NOT}, {NOT}, {NOT}, {DEC}, {JNZ});
    for (unsigned seed = 1; seed <= CORES; seed++) {
        draw_core(seed, "fused=100");
        rig_sample(UNIT_OP, OP_EVENT(PERIOD), N);
        size_t exact = 0;
        for (const struct record *record = rig.records + 1; record < rig.records + N; record++) {
            uint64_t counts = (record->at - record[-1].at) * 6 / 7 + field_of(record - 1, OP_CTL, OP_COUNT_RANDOM);
            exact += counts + PERIOD / 100 >= PERIOD && counts <= PERIOD + PERIOD / 100;
        }
        assert_in_range(exact, N * 98 / 100, N);
        assert_in_range(rig.instructions * 6 / 7 / N + 64, PERIOD * 99 / 100, PERIOD * 101 / 100);
    }
}

TEST(tags_that_are_put_off_do_not_slow_the_rate)
{
    rig_reset("core=plain microcode=6 share=6");
    RIG_LOAD({STOSQ}, {NOT}, {NOT}, {NOT}, {NOT}, {NOT}, {JMP});
    rig_sample(UNIT_OP, OP_EVENT(512), N);
    assert_in_range(rig.instructions * 12 / 7 / N + 64, 506, 518);
}

TEST(equal_instructions_get_equal_shares)
{
    RIG_LOAD({NOT}, {JMP}, {NOT}, {VECTOR_ADD}, {UPDATE}, {VECTOR_ADD}, {NOT}, {CMP}, {JNZ});
    static const size_t equals[] = {0, 2, 3, 5, 6};
    for (unsigned seed = 1; seed <= CORES; seed++) {
        draw_core(seed, "");
        rig_sample(UNIT_OP, OP_EVENT(1024), MOST_RECORDS);
        size_t all = 0;
        for (size_t i = 0; i < COUNT_OF(equals); i++)
            all += rig_count_at(equals[i]);
        for (size_t i = 0; i < COUNT_OF(equals); i++)
            assert_in_range(rig_count_at(equals[i]) * COUNT_OF(equals), all * 83 / 100, all * 117 / 100);
    }
}

/* The blocks hold 21 instructions, 7 and 2. */
TEST(fetch_blocks_get_equal_shares_whatever_they_hold)
{
    static const struct line long_nop = {CODE("\x66\x0f\x1f\x84\x00\x00\x00\x00\x00")};
    struct line lines[30];
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        lines[i] = i < 21 ? (struct line){NOT} : long_nop;
    lines[29] = (struct line){CALL};
    rig_reset("core=plain block=64");
    rig_load(lines, COUNT_OF(lines));
    rig_sample(UNIT_FETCH, FETCH_EVENT(64), N);
    for (uint64_t block = 0; block < 3; block++)
        assert_share(rig_count(FETCH_LINEAR, UINT64_MAX, CODE_BASE + 64 * block), 33);
}

static void expect_only_misses_at(size_t line, uint64_t bits)
{
    for (const struct record *record = rig.records; record < rig.records + rig.record_count; record++)
        if (record->regs[OP_DATA3] & DATA3_LOAD)
            assert_int_equal(record->regs[OP_DATA3] &
                                 (DATA3_MISS | DATA3_L2_MISS | DATA3_L1_TLB_MISS | DATA3_L2_TLB_MISS),
                             bits_if(record->regs[OP_RIP] == rig_rip(line), bits));
}

/* Many short starts, as the first records of each are the hard ones. */
TEST(only_the_first_access_after_a_flush_misses)
{
    for (unsigned start = 0; start < 200; start++) {
        uint64_t ctl = OP_EVENT(start % 2 ? MIN_OP_PERIOD : PERIOD) | field_make(start % 8, OP_COUNT);
        draw_core(start, "");
        RIG_LOAD({LOAD, .address = DATA_BASE + 64}, {CLFLUSH}, {MFENCE}, {LOAD}, {LOAD, .address = DATA_BASE + 8},
                 {JMP});
        rig_sample(UNIT_OP, ctl, 10);
        expect_only_misses_at(3, DATA3_MISS | DATA3_L2_MISS);
        RIG_LOAD({LOAD, .address = GIB}, {INVLPG}, {LOAD}, {LOAD, .address = DATA_BASE + 64}, {JMP});
        rig_sample(UNIT_OP, ctl, 10);
        expect_only_misses_at(2, DATA3_L1_TLB_MISS | DATA3_L2_TLB_MISS);
    }
}

TEST(a_flush_that_moves_is_followed)
{
    rig_reset("");
    RIG_LOAD({CLFLUSH, STREAM}, {MFENCE}, {LOAD, STREAM}, {LOAD, STREAM}, {JMP});
    rig_sample(UNIT_OP, OP_EVENT(256), N);
    assert_true(rig_count_at(2) > 100);
    assert_int_equal(rig_count(OP_DATA3, DATA3_LOAD | DATA3_MISS, DATA3_LOAD | DATA3_MISS),
                     RIG_FLAGGED(OP_DATA3, DATA3_LOAD | DATA3_L2_MISS));
    for (const struct record *record = rig.records; record < rig.records + N; record++)
        if (record->regs[OP_DATA3] & DATA3_LOAD)
            assert_int_equal(field_of(record, OP_DATA3, DATA3_MISS), record->regs[OP_RIP] == rig_rip(2));
}

static uint64_t cycles_of_a_lap(uint64_t lap)
{
    uint64_t before = rig_read_msr(APERF);
    rig_run(UNIT_OP, 0, 1, TIMED_INSTRUCTIONS);
    return (rig_read_msr(APERF) - before) * lap / TIMED_INSTRUCTIONS;
}

/* Of the records with those bits. On the way it holds each against its own retire counters. */
static uint64_t mean_of(enum ibs_register reg, uint64_t field, uint64_t bits)
{
    uint64_t sum = 0, count = 0;
    for (const struct record *record = rig.records; record < rig.records + rig.record_count; record++) {
        if ((record->regs[reg == OP_DATA ? OP_DATA3 : reg] & bits) != bits)
            continue;
        uint64_t all = field_of(record, OP_DATA, DATA_TAG_TO_RETIRE);
        if (reg == OP_DATA3 && all < UINT16_MAX)
            assert_true(field_of(record, reg, field) <= all - field_of(record, OP_DATA, DATA_COMPLETE_TO_RETIRE));
        sum += field_of(record, reg, field);
        count++;
    }
    assert_true(count > 50);
    return sum / max_u64(count, 1);
}

#define assert_near(timed, recorded) assert_in_range(timed, (recorded)*2 / 3, (recorded)*3 / 2 + 8)

TEST(a_chase_takes_what_its_records_say)
{
    static const struct {
        uint64_t span;
        unsigned home;
    } chases[] = {{16 * KIB, 0}, {256 * KIB, 0}, {4 * MIB, 0}, {64 * MIB, 0}, {64 * MIB, 2}};
    for (unsigned seed = 1; seed <= CORES; seed++) {
        uint64_t last = 0;
        for (size_t i = 0; i < COUNT_OF(chases); i++) {
            struct line link = {CHASE, .scattered = true, .span = chases[i].span};
            draw_core(seed, "");
            rig.home.node = chases[i].home;
            RIG_LOAD(link, link, link, link, {JMP});
            uint64_t timed = cycles_of_a_lap(5) / 4;
            rig_sample(UNIT_OP, OP_EVENT(PERIOD), N / 4);
            assert_near(timed, mean_of(OP_DATA3, DATA3_MISS_LATENCY, DATA3_LOAD));
            assert_true(timed > last);
            last = timed;
        }
    }
}

TEST(a_flushed_load_and_a_walk_take_what_their_records_say)
{
    for (unsigned seed = 1; seed <= CORES; seed++) {
        draw_core(seed, "");
        RIG_LOAD({CLFLUSH}, {MFENCE}, {LOAD}, {LFENCE}, {JMP});
        uint64_t timed = cycles_of_a_lap(5);
        rig_sample(UNIT_OP, OP_EVENT(PERIOD), N);
        assert_near(timed, mean_of(OP_DATA, DATA_TAG_TO_RETIRE, DATA3_LOAD));

        RIG_LOAD({INVLPG}, {LOAD, .address = GIB}, {JMP});
        uint64_t without = cycles_of_a_lap(3);
        RIG_LOAD({INVLPG}, {LOAD}, {JMP});
        timed = cycles_of_a_lap(3) - without;
        rig_sample(UNIT_OP, OP_EVENT(PERIOD), N);
        assert_near(timed, mean_of(OP_DATA3, DATA3_REFILL_LATENCY, DATA3_LOAD));
    }
}

TEST(divides_and_cold_code_take_what_their_records_say)
{
    rig_reset("core=plain block=64");
    RIG_LOAD({DIV}, {DIV}, {DIV}, {DIV}, {DIV}, {DIV}, {DIV}, {JMP});
    uint64_t timed = cycles_of_a_lap(1);
    rig_sample(UNIT_OP, OP_EVENT(PERIOD), N);
    assert_near(timed, mean_of(OP_DATA, DATA_TAG_TO_RETIRE, 0) - mean_of(OP_DATA, DATA_COMPLETE_TO_RETIRE, 0));

    rig.code_base = CODE_BASE + 56; /* the return is in the next line */
    RIG_LOAD({CLFLUSH, .address = CODE_BASE + 64}, {MFENCE}, {JMP}, {RET});
    timed = cycles_of_a_lap(4);
    rig_sample(UNIT_FETCH, FETCH_EVENT(64), N);
    assert_near(timed, mean_of(FETCH_CTL, FETCH_LATENCY, FETCH_IC_MISS));
}

TEST(cycle_mode_counts_the_clock_that_aperf_does)
{
    rig_reset("clock=150 smi=0");
    RIG_LOAD({CHASE, .scattered = true, .span = 4 * MIB}, {IMUL}, {JMP});
    uint64_t cycles = rig_read_msr(APERF), reference = rig_read_msr(MPERF);
    rig_sample(UNIT_OP, OP_EVENT(PERIOD) & ~OP_COUNT_OPS, N);
    cycles = rig_read_msr(APERF) - cycles;
    assert_in_range(cycles / N + 64, PERIOD * 99 / 100, PERIOD * 102 / 100);
    assert_in_range(cycles * 1000 / (rig_read_msr(MPERF) - reference), 1499, 1500);

    uint64_t before = rig_read_msr(APERF);
    cpus->halt.active = true;
    units_count(cpus, PERIOD);
    cpus->halt.active = false;
    assert_int_equal(rig_read_msr(APERF), before);
}

TEST(every_low_and_middle_bit_of_a_latency_moves)
{
    rig_reset("");
    rig.page_size = PAGE_4K;
    RIG_LOAD({CHASE, .scattered = true, .span = GIB});
    rig_sample(UNIT_OP, OP_EVENT(256), N);
    for (unsigned bit = 0; bit <= 11; bit++) {
        assert_in_range(RIG_FLAGGED(OP_DATA3, field_make(BIT(bit), DATA3_MISS_LATENCY)), 20, N - 20);
        assert_in_range(RIG_FLAGGED(OP_DATA, field_make(BIT(bit), DATA_TAG_TO_RETIRE)), 20, N - 20);
        if (bit <= 8)
            assert_in_range(RIG_FLAGGED(OP_DATA3, field_make(BIT(bit), DATA3_REFILL_LATENCY)), 20, N - 20);
    }
}

TEST(no_fetch_runs_past_the_end_of_a_half)
{
    static const uint64_t ends[] = {BIT(47), 0};
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        rig_reset("core=plain block=64 aborts=100");
        rig.code_base = ends[i] - 5;
        RIG_LOAD({NOT}, {JMP});
        rig_sample(UNIT_FETCH, FETCH_EVENT(64), 100);
        assert_int_equal(rig_count(FETCH_LINEAR, ~BITS(5, 0), ends[i] - 64), 100);
    }
}
