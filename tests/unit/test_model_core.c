/* What the model's healthy core does. Each test starts from the plain core, and turns on what it is about. */
#include "tests/unit/model/rig.h"

#include <stdio.h>
#include <string.h>

#define N      2000
#define PERIOD 1024

static void sample_ops(void)
{
    rig_sample(UNIT_OP, OP_EVENT(PERIOD), N);
    assert_int_equal(rig.record_count, N);
}

static void sample_fetches(void)
{
    rig_sample(UNIT_FETCH, FETCH_EVENT(64), N);
}

TEST(a_fused_pair_is_one_op_at_the_first_instruction)
{
    static const struct {
        const char *options;
        bool compare_fuses, dec_fuses;
    } parts[] = {{"cpu=zen2", true, false}, {"cpu=zen3", true, true}, {"cpu=fam15h", false, false}};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        rig_reset(parts[i].options);
        RIG_LOAD({NOT}, {CMP}, {JNZ}, {NOT}, {NOT}, {DEC}, {JNZ});
        sample_ops();
        size_t ops = 7U - parts[i].compare_fuses - parts[i].dec_fuses;
        assert_share(rig_count_at(1), PERCENT / ops);
        assert_share(rig_count_at(3), PERCENT / ops);
        assert_int_equal(rig_count_at(2) == 0, parts[i].compare_fuses);
        assert_int_equal(rig_count_at(6) == 0, parts[i].dec_fuses);
        assert_in_range(rig.instructions * ops / 7 / N, PERIOD * 88 / PERCENT, PERIOD);
    }
}

TEST(a_fused_pair_has_the_load_and_the_branch)
{
    rig_reset("core=plain fusion=1");
    RIG_LOAD({CODE("\x48\x39\x07")}, {JNZ}, {JMP});
    sample_ops();
    size_t pairs = rig_count_at(0);
    assert_share(pairs, 50);
    assert_int_equal(RIG_FLAGGED(OP_DATA, DATA_FUSED | DATA_BRANCH), pairs);
    assert_int_equal(RIG_FLAGGED(OP_DATA3, DATA3_LOAD), pairs);
    assert_int_equal(rig_count(BRANCH_TARGET, UINT64_MAX, rig_rip(2)), pairs); /* not taken */
}

TEST(each_op_of_an_instruction_has_its_own_share)
{
    rig_reset("core=plain split=9 share=2");
    RIG_LOAD({UPDATE}, {CODE("\xc5\xfd\xe7\x07"), .address = 2 * DATA_BASE}, {JMP});
    sample_ops();
    assert_int_equal(RIG_FLAGGED(OP_DATA3, DATA3_LOAD | DATA3_STORE), 0);
    assert_share(RIG_FLAGGED(OP_DATA3, DATA3_LOAD), 20);
    assert_share(rig_count_at(2), 20);
    assert_share(RIG_FLAGGED(OP_DATA2, DATA2_STREAMING), 40);
    assert_in_range(rig_count(DC_LINEAR, UINT64_MAX, 2 * DATA_BASE + 16), N / 6, N / 2);
}

TEST(most_ops_of_microcode_touch_no_memory)
{
    rig_reset("core=plain microcode=4 share=4");
    RIG_LOAD({CODE("\x48\xab")}, {JMP});
    sample_ops();
    assert_share(RIG_FLAGGED(OP_DATA, DATA_MICROCODE), 80);
    assert_share(RIG_FLAGGED(OP_DATA3, DATA3_STORE), 20);
}

TEST(nmis_skid_and_erratum_1285_loses_some)
{
    rig_reset("cpu=zen3 core=plain skid=100 errata=10");
    RIG_LOAD({NOT}, {JMP});
    sample_ops();
    size_t late = 0;
    for (size_t i = 0; i < N; i++)
        late += rig.records[i].skid > 50 && rig.records[i].skid <= 100;
    assert_share(rig.polled, 10);
    assert_share(late, 45);
    rig_reset("cpu=zen4 core=plain errata=10");
    sample_ops();
    assert_int_equal(rig.polled, 0);
}

TEST(fetches_go_by_block_and_some_are_dropped)
{
    struct line lines[61];
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        lines[i] = i + 1 < COUNT_OF(lines) ? (struct line){NOT} : (struct line){CALL};
    rig_reset("core=plain block=64 drops=50");
    rig.code_base = CODE_BASE + 5;
    rig_load(lines, COUNT_OF(lines));
    rig.record_count = rig.instructions = 0;
    rig_write(0, FETCH_CTL, FETCH_EVENT(256));
    rig_run(UNIT_FETCH, FETCH_EVENT(256), 400, UINT32_MAX);
    assert_int_equal(rig_count(FETCH_LINEAR, 63, 0) + rig_count(FETCH_LINEAR, UINT64_MAX, CODE_BASE + 5), 400);
    assert_true(rig_count(FETCH_LINEAR, UINT64_MAX, CODE_BASE + 5) > 50);
    uint64_t fetches = rig.instructions / COUNT_OF(lines) * 3;
    assert_in_range(fetches / 400, 350, 550); /* two periods, less the random starts */
}

TEST(a_small_loop_without_a_call_is_not_fetched)
{
    rig_reset("cpu=zen4 stale_fetches=0");
    RIG_LOAD({NOT}, {NOT}, {JMP});
    sample_fetches();
    assert_in_range(rig.record_count, 0, 5);
    RIG_LOAD({NOT}, {NOT}, {CALL});
    sample_fetches();
    assert_int_equal(rig.record_count, N);
}

/* Shows the model a jump, and returns whether it takes that to come from the loop buffer. */
static bool jump_is_buffered(uint64_t from, uint64_t to)
{
    struct instruction jump;
    assert_true(decode((const uint8_t *)"\xeb\x00", 2, &jump));
    struct retired op = {.instruction = &jump, .rip = from, .next_rip = to};
    cpus->now++;
    history_observe(cpus, &op);
    return op.buffered;
}

TEST(code_that_a_first_lap_strays_into_is_not_in_the_loop_buffer)
{
    const uint64_t loop = CODE_BASE, latch = CODE_BASE + 2, elsewhere = CODE_BASE + MIB;
    rig_reset("core=plain loop_buffer=100");
    history_restart(cpus, MIB);
    cpus->now += history_distance(cpus);
    jump_is_buffered(loop, elsewhere);
    jump_is_buffered(elsewhere, loop);
    for (int lap = 0; lap < 100; lap++) {
        jump_is_buffered(loop, latch);
        jump_is_buffered(latch, loop);
    }
    assert_true(jump_is_buffered(loop, latch));
    assert_false(jump_is_buffered(elsewhere, loop));
}

TEST(fetches_are_counted_after_a_long_string_instruction)
{
    enum {
        FETCHES = 4096,
        INSTRUCTIONS = 400000 /* about 25 periods */
    };
    rig_reset("core=plain block=64");
    RIG_LOAD({CODE("\xf3\xaa")});
    rig.record_count = 0;
    rig_write(0, FETCH_CTL, FETCH_EVENT(FETCHES));
    rig_run(UNIT_FETCH, FETCH_EVENT(FETCHES), N, FETCHES);
    rig.code_base += PAGE_BYTES;
    RIG_LOAD({NOT}, {NOT}, {NOT}, {CALL});
    rig_run(UNIT_FETCH, FETCH_EVENT(FETCHES), N, INSTRUCTIONS);
    assert_in_range(rig.record_count, 20, 30);
}

TEST(an_op_cache_hit_may_lack_a_latency_or_a_translation)
{
    RIG_LOAD({NOT}, {JMP});
    rig_reset("cpu=zen5 core=plain instant=50 untranslated=20");
    sample_fetches();
    assert_share(rig_count(FETCH_CTL, FETCH_LATENCY | FETCH_OC_MISS, 0), 47);
    assert_share(rig_count(FETCH_CTL, FETCH_COMPLETE | FETCH_PHYSICAL_VALID, FETCH_COMPLETE), 19);
    assert_int_equal(rig_count(FETCH_CTL, FETCH_LATENCY | FETCH_OC_MISS, FETCH_OC_MISS), 0);
}

TEST(coalesced_pages_have_the_code_3_but_on_milan)
{
    RIG_LOAD({NOT}, {JMP});
    rig_reset("core=plain coalesced=100");
    rig.page_size = PAGE_4K;
    sample_fetches();
    assert_int_equal(RIG_FLAGGED(FETCH_CTL, FETCH_PAGE_SIZE), N);
    rig_reset("cpu=zen3-milan core=plain coalesced=100");
    rig.page_size = PAGE_4K;
    sample_fetches();
    assert_int_equal(rig_count(FETCH_CTL, FETCH_PAGE_SIZE, field_make(1, FETCH_PAGE_SIZE)), N);
}

TEST(an_smi_shows_as_microcode_or_as_code_in_smram)
{
    rig_reset("core=plain smi=5120");
    RIG_LOAD({NOT}, {JMP});
    sample_ops();
    assert_share(RIG_FLAGGED(OP_DATA, DATA_MICROCODE), 10);
    assert_share(rig_count(OP_RIP, ~BITS(16, 0), 0xA0000), 10);
}

/* 9 KB of code at a high address, whose loads are each seen once or never. */
TEST(a_long_program_over_a_few_pages_hits)
{
    static struct line lines[3000];
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        lines[i] = (struct line){LOAD, .address = DATA_BASE + i * 200 % (4 * PAGE_BYTES)};
    rig_reset("core=plain block=64");
    rig.code_base = UINT64_C(0xFFFF9ABC00001230);
    rig_load(lines, COUNT_OF(lines));
    rig_sample(UNIT_OP, OP_EVENT(4096), 200);
    assert_in_range(RIG_FLAGGED(OP_DATA3, DATA3_MISS), 0, 4);
    assert_in_range(rig.steps, 400, 200 * 7);
    rig_sample(UNIT_FETCH, FETCH_EVENT(64), 200);
    assert_in_range(RIG_FLAGGED(FETCH_CTL, FETCH_IC_MISS), 0, 1);
}

TEST(rewritten_code_does_not_inherit_an_estimate)
{
    rig_reset("core=plain");
    RIG_LOAD({CODE("\x0f\xae\x3f")}, {LOAD}, {JMP});
    rig_write(0, OP_CTL, OP_EVENT(PERIOD));
    rig.record_count = 0;
    rig_run(UNIT_OP, OP_EVENT(PERIOD), 300, UINT32_MAX);
    assert_int_equal(RIG_FLAGGED(OP_DATA3, DATA3_LOAD | DATA3_L2_MISS), rig_count_at(1));
    RIG_LOAD({NOT}, {LOAD}, {JMP});
    rig.record_count = 0;
    rig_run(UNIT_OP, OP_EVENT(PERIOD), 300, UINT32_MAX);
    assert_in_range(RIG_FLAGGED(OP_DATA3, DATA3_LOAD | DATA3_MISS), 0, 3);
}

TEST(a_line_comes_from_its_holder_or_its_home)
{
    static const struct {
        const char *options;
        unsigned writer, home;
        bool bare, later;
        uint64_t data2;
    } cases[] = {
        {"", 2, 0, false, false, 0x001},
        {"", 4, 0, false, true, 0x022},
        {"", 8, 1, false, false, 0x015},
        {"", 16, 2, false, false, 0x215},
        {"fault=distance_follows_home", 16, 0, false, false, 0x002},
        {"cpu=zen2", 2, 0, false, false, 0x002},
        {"cpu=zen2", 16, 2, false, false, 0x014},
        {"", 0, 1, false, false, 0x013},
        {"", 0, 2, false, false, 0x213},
        {"", 0, 4, true, false, 0x050},
        {"fault=bare_nodes_are_long_latency", 0, 4, true, false, 0x016},
        {"fault=rmtsocket_follows_rmtnode", 0, 1, false, false, 0x213},
        {"fault=far_cache_shown_as_near", 8, 1, false, false, 0x012},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        rig_reset(cases[i].options);
        rig.holder = (struct holder){cases[i].writer ? &cpus[cases[i].writer] : NULL, !cases[i].later};
        rig.home = (struct home){cases[i].home, !cases[i].bare};
        RIG_LOAD({LOAD, STREAM});
        rig_sample(UNIT_OP, OP_EVENT(PERIOD), 20);
        assert_int_equal(rig_count(OP_DATA2, UINT64_MAX, cases[i].data2), 20);
    }
}

TEST(data_registers_keep_their_defined_bits)
{
    rig_reset("reserved_writes=1");
    rig_write(0, OP_DATA2, UINT64_MAX);
    rig_write(0, DC_PHYSICAL, UINT64_MAX);
    assert_int_equal(rig_read(0, OP_DATA2), 0x3F7);
    assert_int_equal(rig_read(0, DC_PHYSICAL), BITS(51, 0));
    assert_int_equal(counters.misuses, 0);
    rig_reset("");
    rig_write(0, OP_DATA, BIT(63));
    assert_int_equal(counters.misuses, 1);
}

TEST(a_seed_draws_a_core_that_an_option_overrides)
{
    rig_reset("core=7");
    struct design drawn = config.design;
    char words[LOG_LINE_BYTES];
    snprintf(words, sizeof words, "%s", strchr(rig.log, ':') + 1);
    rig_reset(words);
    assert_memory_equal(&config.design, &drawn, sizeof drawn);
    rig_reset("skid=699 core=7");
    drawn.skid_instructions = 699;
    assert_memory_equal(&config.design, &drawn, sizeof drawn);
    rig_reset("core=8 skid=699");
    assert_memory_not_equal(&config.design, &drawn, sizeof drawn);

    static const char *const refused[][2] = {
        {"core=x", "seed or 'plain'"}, {"block=48", "0, 32 or 64"}, {"ipc=0", "ipc"}, {"skids=1", "'skid'"}};
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        assert_false(rig_try(refused[i][0]));
        expect_contains(rig.log, refused[i][1]);
    }
}
