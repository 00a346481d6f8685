/* What a record says of a load or store: where it went, how wide it was, and of what kind. */
#include "lib/oracle/compare.h"

#define STACK_SLOT_BYTES 8U

/* AMD's manual speaks of a 128-bit boundary, which a wider access crosses even when it is aligned. */
#define ALIGNED_BYTES_MAX 16U

/* Where the access began, given how far into it one op of several may lie. */
static uint64_t start_of_access(const struct oracle *oracle, const struct insn *insn, uint64_t linear, uint64_t into)
{
    unsigned part = least_part_bytes(&oracle->ibs, insn->width_bytes);
    return into < insn->width_bytes && into % part == 0 ? linear - into : linear;
}

static bool on_the_walk(const struct job *job, const struct insn *insn, uint64_t offset)
{
    uint64_t shift = offset % job->stride;
    return offset / job->stride % WALK_PLACES == insn->displacement &&
           (job->walk_shift_bytes ? shift % job->walk_shift_bytes : shift) == 0;
}

static void judge_linear(struct oracle *oracle, struct record *record)
{
    const struct insn *insn = record->insn;
    uint64_t linear = record->sample->op.lin_addr;
    if (insn->address_rule == ADDRESS_STACK) {
        expect_that(oracle, record, FIELD_LINEAR, linear < WINDOW_FLOOR && linear % STACK_SLOT_BYTES == 0,
                    "DC_LINAD on the stack", "DC_LINAD", linear);
    } else if (insn->address_rule == ADDRESS_FIXED) {
        uint64_t due = record->data->linear + insn->displacement;
        expect_value(oracle, record, FIELD_LINEAR, "DC_LINAD", due,
                     start_of_access(oracle, insn, linear, linear - due) == due ? due : linear);
    } else if (record->data) {
        uint64_t offset = linear - record->data->linear;
        offset = start_of_access(oracle, insn, offset, offset % insn->width_bytes);
        bool fits = insn->address_rule == ADDRESS_WALK ? on_the_walk(oracle->job, insn, offset)
                                                       : offset % insn->width_bytes == 0;
        expect_that(oracle, record, FIELD_LINEAR, fits && offset < record->data->bytes,
                    "DC_LINAD at one of the places that this instruction uses", "DC_LINAD", linear);
    }
}

/* A TLB may hold a large page in smaller pieces, but never the other way round. */
static void judge_page_size(struct oracle *oracle, struct record *record)
{
    uint64_t code = op_page_code(&oracle->ibs, record->sample->op.data3);
    if (record->data->pages != PAGES_FIRMWARE && !cpu_has_erratum(&oracle->ibs, ERRATUM_718)) {
        expect_that(oracle, record, FIELD_PAGE_SIZE, code <= (uint64_t)record->data->pages - PAGES_4K,
                    "a page size no larger than the page table's", "DcPageSize", code);
    }
}

/* PAT UC over write-back DRAM is the type CD, of which the manual does not say how IBS shows it. */
static void judge_type(struct oracle *oracle, struct record *record)
{
    uint64_t data3 = record->sample->op.data3;
    enum memory_type type = record->data->type;
    if (type != MEMORY_UC) {
        expect_flag(oracle, record, FIELD_TYPE, "DcWcMemAcc", type == MEMORY_WC, data3 & OP_DATA3_WC_MEM_ACC);
    }
    if (type == MEMORY_WB) {
        expect_flag(oracle, record, FIELD_TYPE, "DcUcMemAcc", false, data3 & OP_DATA3_UC_MEM_ACC);
    }
}

/* Whether RmtSocket implies RmtNode is not documented, and firmware may interleave the nodes of a socket unseen. */
static void judge_distance(struct oracle *oracle, struct record *record)
{
    const struct op_regs *op = &record->sample->op;
    enum reach reach = record->data->reach;
    /* A load that joins another's miss gets no answer of its own. */
    bool own_miss = (op->data3 & (OP_DATA3_DC_MISS | OP_DATA3_NO_MAB_ALLOC)) == OP_DATA3_DC_MISS;
    if (reach == REACH_UNKNOWN || !own_miss || !op_from_dram(&oracle->ibs, op)) {
        return;
    }
    if (cpu_has(&oracle->ibs, CAP_STRMST)) {
        expect_flag(oracle, record, FIELD_REMOTE, "RmtSocket", reach == REACH_OTHER_SOCKET,
                    op->data2 & OP_DATA2_RMT_SOCKET);
    } else if (reach == REACH_OTHER_SOCKET && cpu_has_remote_node(&oracle->ibs)) {
        expect_flag(oracle, record, FIELD_REMOTE, "RmtNode", true, op->data2 & OP_DATA2_RMT_NODE);
    }
}

/* A part may hide physical addresses, which then read 0. */
static void judge_physical(struct oracle *oracle, struct record *record, uint64_t due)
{
    uint64_t physical = record->sample->op.phys_addr;
    if (physical) {
        expect_value(oracle, record, FIELD_PHYSICAL, "DC_PHYSAD", due & oracle->physical_bits,
                     physical & oracle->physical_bits);
    }
}

/* A guest's physical addresses read 0, and not valid. */
static bool hidden_from_guest(const struct oracle *oracle, const struct op_regs *op)
{
    return oracle->guest && !op->phys_addr;
}

static void judge_valid_bits(struct oracle *oracle, struct record *record)
{
    const struct op_regs *op = &record->sample->op;
    const struct insn *insn = record->insn;
    bool linear = op->data3 & OP_DATA3_LIN_ADDR_VALID;
    bool physical = op->data3 & OP_DATA3_PHY_ADDR_VALID;
    expect_that(oracle, record, FIELD_ADDRESS_VALID, linear, "DcLinAddrValid 1 for most accesses", "DcLinAddrValid", 0);
    expect_that(oracle, record, FIELD_ADDRESS_VALID, physical || hidden_from_guest(oracle, op),
                "DcPhyAddrValid 1 for most accesses", "DcPhyAddrValid", 0);

    /* A register that is not valid holds junk or a leftover, perhaps that of a sample which a filter discarded. */
    if (insn->address_rule != ADDRESS_FIXED || oracle->filtered[UNIT_OP]) {
        return;
    }
    uint64_t due = record->data->linear + insn->displacement;
    expect_that(oracle, record, FIELD_WITHHELD, linear || op->lin_addr != due || oracle->before.lin_addr == due,
                "DcLinAddrValid 1 where DC_LINAD is right", "DcLinAddrValid", 0);
    expect_that(oracle, record, FIELD_WITHHELD,
                physical || op->phys_addr == oracle->before.phys_addr ||
                    ((op->phys_addr ^ window_translate(record->data, due)) & oracle->physical_bits),
                "DcPhyAddrValid 1 where DC_PHYSAD is right", "DcPhyAddrValid", 0);
}

/* Of an access across a boundary, the record describes the lower part. */
static void judge_width(struct oracle *oracle, struct record *record, bool aligned)
{
    unsigned width = record->insn->width_bytes;
    uint64_t shown = BIT(field_get(record->sample->op.data3, OP_DATA3_MEM_WIDTH)) / 2;
    if (!shown) {
        expect_that(oracle, record, FIELD_ADDRESS_VALID, !insn_is_one_op(record->insn),
                    "an OpMemWidth for most accesses", "OpMemWidth", 0);
        return;
    }
    bool is_part = shown < width && (!aligned || shown >= least_part_bytes(&oracle->ibs, width));
    expect_value(oracle, record, FIELD_WIDTH, "OpMemWidth", width, is_part ? width : shown);
}

static void judge_flags(struct oracle *oracle, struct record *record, bool aligned)
{
    uint64_t data3 = record->sample->op.data3;
    const struct insn *insn = record->insn;
    if (!(insn->flags & INSN_LOCKED)) {
        expect_flag(oracle, record, FIELD_FLAGS, "DcLockedOp", false, data3 & OP_DATA3_LOCKED_OP);
    }
    if (!(insn->flags & INSN_PREFETCH) && cpu_has_late_data3_fields(&oracle->ibs)) {
        expect_flag(oracle, record, FIELD_FLAGS, "SwPf", false, data3 & OP_DATA3_SW_PF);
    }
    if (aligned && insn->width_bytes <= ALIGNED_BYTES_MAX) {
        expect_flag(oracle, record, FIELD_FLAGS, "DcMisAcc", false, data3 & OP_DATA3_MIS_ACC);
    }
}

/* Public documents leave open what StrmSt says of a MOVNT to UC memory, and of a plain store to WC memory. */
static void judge_streaming(struct oracle *oracle, struct record *record)
{
    bool streaming = record->insn->flags & INSN_STREAMING;
    enum memory_type type = record->data ? record->data->type : MEMORY_WB;
    if (type == MEMORY_WB || (streaming && type == MEMORY_WC)) {
        expect_flag(oracle, record, FIELD_STRMST, "StrmSt", streaming, record->sample->op.data2 & OP_DATA2_STRM_ST);
    }
}

static void judge_translation(struct oracle *oracle, struct record *record)
{
    const struct op_regs *op = &record->sample->op;
    const struct insn *insn = record->insn;
    bool linear_right = !(record->wrong & FIELD_BIT(FIELD_LINEAR));
    if (!record->data) {
        /* The place on the stack is not known, so either of the two may be the wrong one. */
        if (insn->address_rule == ADDRESS_STACK && linear_right && op->phys_addr) {
            expect_that(oracle, record, FIELD_PHYSICAL, !((op->phys_addr ^ op->lin_addr) & oracle->physical_bits),
                        "DC_PHYSAD equal to DC_LINAD, on the stack", "DC_PHYSAD", op->phys_addr);
        }
        return;
    }
    if (linear_right) {
        judge_physical(oracle, record, window_translate(record->data, op->lin_addr));
    }
    judge_page_size(oracle, record);
    if (!(insn->flags & (INSN_STREAMING | INSN_PREFETCH))) {
        judge_type(oracle, record);
    }
}

void judge_access(struct oracle *oracle, struct record *record)
{
    const struct op_regs *op = &record->sample->op;
    const struct insn *insn = record->insn;
    bool in_window = insn->address_rule != ADDRESS_UNKNOWN && insn->address_rule != ADDRESS_STACK;
    record->data = in_window ? &oracle->job->data[insn->window] : NULL;
    bool aligned = insn->address_rule != ADDRESS_UNKNOWN &&
                   (insn->address_rule != ADDRESS_FIXED ||
                    !((record->data->linear + insn->displacement) & (insn->width_bytes - 1U)));
    if (op->data3 & OP_DATA3_LIN_ADDR_VALID) {
        judge_linear(oracle, record);
        if (op->data3 & OP_DATA3_PHY_ADDR_VALID) {
            judge_translation(oracle, record);
        }
    }
    judge_flags(oracle, record, aligned);
    /* A prefetch may be dropped at any stage. */
    if (insn->flags & INSN_PREFETCH) {
        return;
    }
    judge_valid_bits(oracle, record);
    if (oracle->ibs.generation >= GENERATION_ZEN1) {
        judge_width(oracle, record, aligned);
    }
    if (!(insn->flags & INSN_STORE) && record->data) {
        judge_distance(oracle, record);
    } else if ((op->data3 & OP_DATA3_ST_OP) && (insn->flags & INSN_STORE) && cpu_has(&oracle->ibs, CAP_STRMST)) {
        judge_streaming(oracle, record);
    }
}

void judge_unknown_access(struct oracle *oracle, struct record *record)
{
    const struct op_regs *op = &record->sample->op;
    const uint64_t both_valid = OP_DATA3_LIN_ADDR_VALID | OP_DATA3_PHY_ADDR_VALID;
    if (!(op->data3 & ACCESS_OP) || (op->data3 & both_valid) != both_valid || (op->data & OP_DATA_MICROCODE)) {
        return;
    }
    record->data = data_window_at(oracle->job, op->lin_addr);
    if (record->data) {
        judge_physical(oracle, record, window_translate(record->data, op->lin_addr));
        judge_page_size(oracle, record);
        if (!(op->data3 & (OP_DATA3_ST_OP | OP_DATA3_SW_PF))) {
            judge_distance(oracle, record);
        }
    }
}
