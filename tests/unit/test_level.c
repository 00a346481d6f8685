/* Every row of Linux's mapping to perf_mem_data_src. The expected words are built from the kernel's own header. */
#include "lib/decode/level.h"
#include "tests/unit/support/expect.h"

#include <linux/perf_event.h>
#include <string.h>

#define ZEN2    0x830F10, 0x3FF
#define MILAN   0xA00F11, 0x3FF
#define VERMEER 0xA20F10, 0x3FF
#define ZEN4    0xA10F11, 0xBFF
#define ZEN6    0xB50F00, 0xFFBFF

#define LOAD     OP_DATA3_LD_OP
#define STORE    OP_DATA3_ST_OP
#define PAST_L2  (OP_DATA3_DC_MISS | OP_DATA3_L2_MISS)
#define REMOTE   OP_DATA2_RMT_NODE
#define SOURCE_8 0x40
#define HIT(lvl) (PERF_MEM_LVL_HIT | PERF_MEM_LVL_##lvl)
#define NUM(num) PERF_MEM_LVLNUM_##num

/* Older headers lack these two. */
#define NUM_UNC 8
#define NUM_CXL 9

static union perf_mem_data_src word(uint32_t signature, uint32_t caps, uint64_t data2, uint64_t data3)
{
    struct ibs_cpu cpu = ibs_cpu_from_caps(signature, caps);
    return (union perf_mem_data_src){.val = level_word(&cpu, &(struct op_regs){.data2 = data2, .data3 = data3})};
}

static const struct {
    uint32_t signature, caps;
    uint64_t data2, data3;
    unsigned lvl, number, remote, hops;
    const char *name;
} rows[] = {
    {ZEN4, 3, LOAD | OP_DATA3_UC_MEM_ACC, HIT(UNC), NUM_UNC, 0, 0, "uncached"},
    {ZEN4, 7, LOAD | PAST_L2 | OP_DATA3_UC_MEM_ACC, HIT(IO), NUM(IO), 0, 0, "I/O"},
    {ZEN4, 3, STORE | OP_DATA3_L2_MISS, HIT(L1), NUM(L1), 0, 0, "L1"},
    {ZEN4, 3, LOAD | OP_DATA3_DC_MISS, HIT(L2), NUM(L2), 0, 0, "L2"},
    {ZEN4, 1, LOAD | PAST_L2, HIT(L3), NUM(L3), 0, 0, "L3"},
    {ZEN4, 2, LOAD | PAST_L2, HIT(REM_CCE1), NUM(ANY_CACHE), 1, PERF_MEM_HOPS_0, "near cache"},
    {ZEN2, 2, LOAD | PAST_L2, HIT(L3) | PERF_MEM_LVL_REM_CCE1, NUM(ANY_CACHE), 0, PERF_MEM_HOPS_0, "node cache"},
    {ZEN2, 3, LOAD | PAST_L2, HIT(LOC_RAM), NUM(RAM), 0, 0, "local DRAM"},
    {ZEN2, 3 | SOURCE_8, LOAD | PAST_L2, HIT(LOC_RAM), NUM(RAM), 0, 0, "local DRAM"},
    {ZEN6, 3 | OP_DATA2_RMT_SOCKET, LOAD | PAST_L2, HIT(LOC_RAM), NUM(RAM), 0, 0, "local DRAM"},
    {ZEN4, 3 | REMOTE, LOAD | PAST_L2, HIT(REM_RAM1), NUM(RAM), 1, PERF_MEM_HOPS_1, "remote DRAM"},
    {ZEN4, 5, LOAD | PAST_L2, HIT(REM_CCE2), NUM(ANY_CACHE), 1, PERF_MEM_HOPS_1, "far cache"},
    {ZEN2, 4, LOAD | PAST_L2, HIT(REM_CCE2), NUM(ANY_CACHE), 1, PERF_MEM_HOPS_1, "far cache"},
    {ZEN4, 6, LOAD | PAST_L2, 0, NUM(PMEM), 0, 0, "local PMEM"},
    {ZEN4, 6 | REMOTE, LOAD | PAST_L2, 0, NUM(PMEM), 1, PERF_MEM_HOPS_1, "remote PMEM"},
    {ZEN2, 7 | REMOTE, LOAD | PAST_L2, HIT(IO), NUM(IO), 0, 0, "I/O"},
    {ZEN4, SOURCE_8, LOAD | PAST_L2, 0, NUM_CXL, 0, 0, "local CXL"},
    {ZEN4, SOURCE_8 | REMOTE, LOAD | PAST_L2, 0, NUM_CXL, 1, PERF_MEM_HOPS_1, "remote CXL"},
    {ZEN4, 0, LOAD | PAST_L2 | OP_DATA3_NO_MAB_ALLOC, HIT(LFB), NUM(LFB), 0, 0, "miss buffer"},
    {ZEN4, 3, LOAD | PAST_L2 | OP_DATA3_NO_MAB_ALLOC, HIT(LOC_RAM), NUM(RAM), 0, 0, "local DRAM"},
    {MILAN, 3, LOAD | OP_DATA3_DC_MISS | OP_DATA3_NO_MAB_ALLOC, HIT(LFB), NUM(LFB), 0, 0, "miss buffer"},
    {MILAN, 3, LOAD | OP_DATA3_DC_MISS | OP_DATA3_SW_PF, PERF_MEM_LVL_NA, NUM(NA), 0, 0, "unknown"},
    {ZEN4, 3, STORE | PAST_L2, PERF_MEM_LVL_NA, NUM(NA), 0, 0, "unknown"},
    {ZEN4, 4, LOAD | PAST_L2, PERF_MEM_LVL_NA, NUM(NA), 0, 0, "unknown"},
    {ZEN4, 4 | SOURCE_8, LOAD | PAST_L2, PERF_MEM_LVL_NA, NUM(NA), 0, 0, "unknown"},
    {ZEN2, 1, LOAD | PAST_L2, PERF_MEM_LVL_NA, NUM(NA), 0, 0, "unknown"},
};

TEST(every_level)
{
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        union perf_mem_data_src got = word(rows[i].signature, rows[i].caps, rows[i].data2, rows[i].data3);
        assert_string_equal(level_name(got.val), rows[i].name);
        assert_int_equal(got.mem_op, rows[i].data3 & LOAD ? PERF_MEM_OP_LOAD : PERF_MEM_OP_STORE);
        assert_int_equal(got.mem_lvl, rows[i].lvl);
        assert_int_equal(got.mem_lvl_num, rows[i].number);
        assert_int_equal(got.mem_remote, rows[i].remote);
        assert_int_equal(got.mem_hops, rows[i].hops);
    }
}

TEST(whole_words)
{
    const uint64_t tlbs_missed = OP_DATA3_L1_TLB_MISS | OP_DATA3_L2_TLB_MISS;
    assert_int_equal(word(ZEN4, 3, PAST_L2 | OP_DATA3_LOCKED_OP).val, 0x1E05080021);
    assert_int_equal(word(ZEN4, 0, LOAD | STORE | OP_DATA3_LIN_ADDR_VALID).val, 0x229080142);
    assert_int_equal(word(ZEN4, 3 | REMOTE, LOAD | PAST_L2 | OP_DATA3_LIN_ADDR_VALID | tlbs_missed).val,
                     0x103A51082042);
    assert_int_equal(word(ZEN4, 0, STORE | PAST_L2 | OP_DATA3_LIN_ADDR_VALID).val, 0x1E29080024);
}

TEST(snoop)
{
    assert_int_equal(word(ZEN2, 2, LOAD | PAST_L2).mem_snoop, PERF_MEM_SNOOP_HITM);
    assert_int_equal(word(ZEN4, 1, LOAD | PAST_L2).mem_snoop, PERF_MEM_SNOOP_HITM);
    assert_int_equal(word(ZEN4, 5, LOAD | PAST_L2).mem_snoop, PERF_MEM_SNOOP_HITM);
    assert_int_equal(word(ZEN4, 2 | OP_DATA2_CACHE_HIT_ST, LOAD | PAST_L2).mem_snoop, PERF_MEM_SNOOP_NA);
    assert_int_equal(word(ZEN4, 3, LOAD | PAST_L2).mem_snoop, PERF_MEM_SNOOP_NA);
    assert_int_equal(word(ZEN4, 2, STORE | PAST_L2).mem_snoop, PERF_MEM_SNOOP_NA);
    assert_int_equal(word(ZEN4, 2, LOAD | OP_DATA3_DC_MISS).mem_snoop, PERF_MEM_SNOOP_NA);
    assert_int_equal(word(ZEN4, 2, LOAD).mem_snoop, PERF_MEM_SNOOP_NA);
    assert_int_equal(word(VERMEER, 2, LOAD | PAST_L2).mem_snoop, PERF_MEM_SNOOP_NA);
}

TEST(tlb_and_lock)
{
    const uint64_t linear = LOAD | OP_DATA3_LIN_ADDR_VALID;
    assert_int_equal(word(ZEN4, 0, LOAD | OP_DATA3_L1_TLB_MISS).mem_dtlb, PERF_MEM_TLB_NA);
    assert_int_equal(word(ZEN4, 0, linear | OP_DATA3_L1_TLB_MISS).mem_dtlb, PERF_MEM_TLB_L2 | PERF_MEM_TLB_HIT);
    assert_int_equal(word(ZEN6, 0, linear).mem_dtlb, PERF_MEM_TLB_NA);
    assert_int_equal(word(ZEN6, 0, linear | OP_DATA3_PHY_ADDR_VALID).mem_dtlb, PERF_MEM_TLB_L1 | PERF_MEM_TLB_HIT);
    assert_int_equal(word(ZEN4, 0, STORE | OP_DATA3_LOCKED_OP).mem_lock, PERF_MEM_LOCK_LOCKED);
}

TEST(words_as_text)
{
    char text[LEVEL_TEXT_SIZE];
    const uint64_t all =
        LOAD | PAST_L2 | OP_DATA3_LIN_ADDR_VALID | OP_DATA3_L1_TLB_MISS | OP_DATA3_L2_TLB_MISS | OP_DATA3_LOCKED_OP;
    assert_string_equal(level_format(word(ZEN4, 2, all).val, text),
                        "load, near cache (ANY_CACHE), remote, hops 0, HITM, L2 TLB miss, locked");
    assert_string_equal(level_format(0x1E29080024, text), "store, level unknown, L1 TLB hit");
    assert_string_equal(level_format(LEVEL_WORD_NONE, text), "no load or store");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_level),  cmocka_unit_test(whole_words),   cmocka_unit_test(snoop),
        cmocka_unit_test(tlb_and_lock), cmocka_unit_test(words_as_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
