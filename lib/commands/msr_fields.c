#include "lib/commands/msr_fields.h"

#include "lib/base/text.h"
#include "lib/cli/msr_access.h"
#include "lib/ibs/regs.h"

#define KEY "field:"

static const struct {
    const char *name;
    uint64_t bits;
    uint32_t address;
    uint32_t needs, unless; /* capabilities */
} fields[] = {
    {"MaxCnt", FETCH_CTL_MAX_CNT, MSR_FETCH_CTL, 0, 0},
    {"Cnt", FETCH_CTL_CNT, MSR_FETCH_CTL, 0, 0},
    {"Lat", FETCH_CTL_LAT, MSR_FETCH_CTL, 0, 0},
    {"En", FETCH_CTL_EN, MSR_FETCH_CTL, 0, 0},
    {"Val", FETCH_CTL_VAL, MSR_FETCH_CTL, 0, 0},
    {"Comp", FETCH_CTL_COMP, MSR_FETCH_CTL, 0, 0},
    {"IcMiss", FETCH_CTL_IC_MISS, MSR_FETCH_CTL, 0, 0},
    {"PhyAddrValid", FETCH_CTL_PHY_ADDR_VALID, MSR_FETCH_CTL, 0, 0},
    {"L1TlbPgSz", FETCH_CTL_L1_TLB_PG_SZ, MSR_FETCH_CTL, 0, 0},
    {"L1TlbMiss", FETCH_CTL_L1_TLB_MISS, MSR_FETCH_CTL, 0, 0},
    {"L2TlbMiss", FETCH_CTL_L2_TLB_MISS, MSR_FETCH_CTL, 0, 0},
    {"RandEn", FETCH_CTL_RAND_EN, MSR_FETCH_CTL, 0, 0},
    {"L2Miss", FETCH_CTL_L2_MISS, MSR_FETCH_CTL, 0, 0},
    {"L3MissOnly", FETCH_CTL_L3_MISS_ONLY, MSR_FETCH_CTL, CAP_ZEN4, 0},
    {"FetchOcMiss", FETCH_CTL_OC_MISS, MSR_FETCH_CTL, CAP_ZEN4, 0},
    {"FetchL3Miss", FETCH_CTL_L3_MISS, MSR_FETCH_CTL, CAP_ZEN4, 0},
    {"MaxCnt", OP_CTL_MAX_CNT, MSR_OP_CTL, 0, 0},
    {"L3MissOnly", OP_CTL_L3_MISS_ONLY, MSR_OP_CTL, CAP_ZEN4, 0},
    {"En", OP_CTL_EN, MSR_OP_CTL, 0, 0},
    {"Val", OP_CTL_VAL, MSR_OP_CTL, 0, 0},
    {"CntCtl", OP_CTL_CNT_CTL, MSR_OP_CTL, CAP_OP_CNT, 0},
    {"MaxCntExt", OP_CTL_MAX_CNT_EXT, MSR_OP_CTL, CAP_OP_CNT_EXT, 0},
    {"CurCnt", OP_CTL_CUR_CNT, MSR_OP_CTL, CAP_RDWR_OP_CNT, 0},
    {"LdLatThrsh", OP_CTL_LD_LAT_THRSH, MSR_OP_CTL, CAP_LDLAT, 0},
    {"LdLatEn", OP_CTL_LD_LAT_EN, MSR_OP_CTL, CAP_LDLAT, 0},
    {"CompToRetCtr", OP_DATA_COMP_TO_RET, MSR_OP_DATA, 0, 0},
    {"TagToRetCtr", OP_DATA_TAG_TO_RET, MSR_OP_DATA, 0, 0},
    {"OpReturn", OP_DATA_RETURN, MSR_OP_DATA, 0, 0},
    {"OpBrnTaken", OP_DATA_BRN_TAKEN, MSR_OP_DATA, 0, 0},
    {"OpBrnMisp", OP_DATA_BRN_MISP, MSR_OP_DATA, 0, 0},
    {"BrnRet", OP_DATA_BRN_RET, MSR_OP_DATA, 0, 0},
    {"RipInvalid", OP_DATA_RIP_INVALID, MSR_OP_DATA, CAP_RIP_INVALID_CHK, 0},
    {"BrnFuse", OP_DATA_BRN_FUSE, MSR_OP_DATA, CAP_OP_BRN_FUSE, 0},
    {"Microcode", OP_DATA_MICROCODE, MSR_OP_DATA, 0, 0},
    {"DataSrcLo", OP_DATA2_DATA_SRC_LOW, MSR_OP_DATA2, 0, 0},
    {"RmtNode", OP_DATA2_RMT_NODE, MSR_OP_DATA2, 0, 0},
    {"CacheHitSt", OP_DATA2_CACHE_HIT_ST, MSR_OP_DATA2, 0, 0},
    {"DataSrcHi", OP_DATA2_DATA_SRC_HIGH, MSR_OP_DATA2, CAP_ZEN4, 0},
    {"StrmSt", OP_DATA2_STRM_ST, MSR_OP_DATA2, CAP_STRMST, 0},
    {"RmtSocket", OP_DATA2_RMT_SOCKET, MSR_OP_DATA2, CAP_STRMST, 0},
    {"LdOp", OP_DATA3_LD_OP, MSR_OP_DATA3, 0, 0},
    {"StOp", OP_DATA3_ST_OP, MSR_OP_DATA3, 0, 0},
    {"DcL1TlbMiss", OP_DATA3_L1_TLB_MISS, MSR_OP_DATA3, 0, 0},
    {"DcL2TlbMiss", OP_DATA3_L2_TLB_MISS, MSR_OP_DATA3, 0, 0},
    {"DcPageSize", OP_DATA3_PAGE_SIZE, MSR_OP_DATA3, CAP_DTLB_PGSIZE, 0},
    {"DcL1TlbHit2M", OP_DATA3_L1_TLB_HIT_2M, MSR_OP_DATA3, 0, CAP_DTLB_PGSIZE},
    {"DcL1TlbHit1G", OP_DATA3_L1_TLB_HIT_1G, MSR_OP_DATA3, 0, CAP_DTLB_PGSIZE},
    {"DcL2TlbHit2M", OP_DATA3_L2_TLB_HIT_2M, MSR_OP_DATA3, 0, CAP_DTLB_PGSIZE},
    {"DcMiss", OP_DATA3_DC_MISS, MSR_OP_DATA3, 0, 0},
    {"DcMisAcc", OP_DATA3_MIS_ACC, MSR_OP_DATA3, 0, 0},
    {"DcWcMemAcc", OP_DATA3_WC_MEM_ACC, MSR_OP_DATA3, 0, 0},
    {"DcUcMemAcc", OP_DATA3_UC_MEM_ACC, MSR_OP_DATA3, 0, 0},
    {"DcLockedOp", OP_DATA3_LOCKED_OP, MSR_OP_DATA3, 0, 0},
    {"DcMissNoMabAlloc", OP_DATA3_NO_MAB_ALLOC, MSR_OP_DATA3, 0, 0},
    {"DcLinAddrValid", OP_DATA3_LIN_ADDR_VALID, MSR_OP_DATA3, 0, 0},
    {"DcPhyAddrValid", OP_DATA3_PHY_ADDR_VALID, MSR_OP_DATA3, 0, 0},
    {"DcL2TlbHit1G", OP_DATA3_L2_TLB_HIT_1G, MSR_OP_DATA3, 0, CAP_DTLB_PGSIZE},
    {"L2Miss", OP_DATA3_L2_MISS, MSR_OP_DATA3, 0, 0},
    {"SwPf", OP_DATA3_SW_PF, MSR_OP_DATA3, 0, 0},
    {"OpMemWidth", OP_DATA3_MEM_WIDTH, MSR_OP_DATA3, 0, 0},
    {"OpDcMissOpenMemReqs", OP_DATA3_OPEN_MEM_REQS, MSR_OP_DATA3, 0, 0},
    {"DcMissLat", OP_DATA3_DC_MISS_LAT, MSR_OP_DATA3, 0, 0},
    {"TlbRefillLat", OP_DATA3_TLB_REFILL_LAT, MSR_OP_DATA3, 0, 0},
    {"LvtOffset", IBS_CTL_LVT_OFFSET, MSR_IBS_CTL, 0, 0},
    {"LvtOffsetVal", IBS_CTL_LVT_OFFSET_VALID, MSR_IBS_CTL, 0, 0},
    {"ItlbRefillLat", FETCH_EXTD_CTL_ITLB_REFILL_LAT, MSR_FETCH_EXTD_CTL, 0, 0},
    {"Dis", CTL2_DIS, MSR_OP_CTL2, CAP_DIS, 0},
    {"DropBit63Clear", OP_CTL2_DROP_BIT63_CLEAR, MSR_OP_CTL2, CAP_BIT63_FILTER, 0},
    {"DropBit63Set", OP_CTL2_DROP_BIT63_SET, MSR_OP_CTL2, CAP_BIT63_FILTER, 0},
    {"StrmStOnly", OP_CTL2_STRM_ST, MSR_OP_CTL2, CAP_STRMST, 0},
    {"Dis", CTL2_DIS, MSR_FETCH_CTL2, CAP_DIS, 0},
    {"LatThrsh", FETCH_CTL2_LAT_THRSH, MSR_FETCH_CTL2, CAP_FETCHLAT, 0},
    {"DropBit63Set", FETCH_CTL2_DROP_BIT63_SET, MSR_FETCH_CTL2, CAP_BIT63_FILTER, 0},
    {"DropBit63Clear", FETCH_CTL2_DROP_BIT63_CLEAR, MSR_FETCH_CTL2, CAP_BIT63_FILTER, 0},
};

static void add_item(const struct out *out, char line[LINE_COLUMNS + 1], const char *item)
{
    if (text_length(line) + text_length(item) > LINE_COLUMNS) {
        out_printf(out, "%s\n", line);
        text_format(line, LINE_COLUMNS + 1, KEY);
    }
    text_append(line, LINE_COLUMNS + 1, "%s", item);
}

void msr_print_fields(const struct out *out, const struct ibs_cpu *cpu, uint32_t address, uint64_t value)
{
    if (!cpu->caps || !msr_name(address)) {
        return;
    }
    char line[LINE_COLUMNS + 1];
    char item[LINE_COLUMNS];
    text_format(line, sizeof line, KEY " %s", msr_name(address));
    uint64_t named = 0;
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (fields[i].address == address && !(fields[i].needs & ~cpu->caps) && !(fields[i].unless & cpu->caps)) {
            text_format(item, sizeof item, " %s %lu", fields[i].name, field_get(value, fields[i].bits));
            add_item(out, line, item);
            named |= fields[i].bits;
        }
    }
    if (named && (value & ~named)) {
        text_format(item, sizeof item, " other bits 0x%lx", value & ~named);
        add_item(out, line, item);
    }
    out_printf(out, "%s\n", line);
}
