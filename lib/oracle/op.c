/* Whose op a record is, and whether it is of its instruction's kind. */
#include "lib/board/page_tables.h"
#include "lib/oracle/compare.h"

/* SMM code lies between the default SMBASE and 4 GiB. Whether IBS tags it is not documented. */
#define SMM_LOWEST 0x30000U
#define SMM_END    (4 * GIB)

static bool has_linear_address(const struct op_regs *op)
{
    return (op->data3 & ACCESS_OP) && (op->data3 & OP_DATA3_LIN_ADDR_VALID);
}

static void locate(const struct oracle *oracle, struct record *record)
{
    const struct op_regs *op = &record->sample->op;
    const struct job *job = oracle->job;
    for (const struct window *code = job->code; code < job->code + JOB_CODE_WINDOWS; code++) {
        if (window_holds(code, op->rip)) {
            record->origin = ORIGIN_PROGRAM;
            record->code = code;
            record->offset = op->rip - code->linear;
            record->insn = program_insn_at(job->program, record->offset);
            return;
        }
    }
    /* While the units run, nothing but the program touches its data. */
    if (has_linear_address(op) && op->lin_addr >= WINDOW_FLOOR && data_window_at(job, op->lin_addr)) {
        record->origin = ORIGIN_UNEXPLAINED;
    } else if (in_probe(oracle, op->rip)) {
        record->origin = ORIGIN_PROBE;
    } else {
        record->origin = op->rip >= SMM_LOWEST && op->rip < SMM_END ? ORIGIN_FIRMWARE : ORIGIN_UNEXPLAINED;
    }
}

/* RipInvalid may come with junk or a leftover, but not with the very instruction that used DC_LINAD. */
static void judge_invalid_rip(struct oracle *oracle, struct record *record)
{
    const struct op_regs *op = &record->sample->op;
    const struct insn *insn = record->insn;
    if (insn && insn->address_rule == ADDRESS_FIXED && has_linear_address(op) && op->rip != oracle->before.rip &&
        !oracle->filtered[UNIT_OP]) {
        expect_that(oracle, record, FIELD_WITHHELD,
                    op->lin_addr != oracle->job->data[insn->window].linear + insn->displacement,
                    "RipInvalid 0 where the RIP is right", "RipInvalid", 1);
    }
    *record = (struct record){UNIT_OP, record->sample, ORIGIN_UNSAID, .judged = record->judged, .wrong = record->wrong};
}

/* The counters have 16 bits, which a slow access may overflow. */
static void judge_timing(struct oracle *oracle, struct record *record)
{
    const struct op_regs *op = &record->sample->op;
    if (cpu_has_erratum(&oracle->ibs, ERRATUM_1212) || (op->data & OP_DATA_MICROCODE) ||
        ((op->data3 & ACCESS_OP) && (op->data3 & (OP_DATA3_DC_MISS | OP_DATA3_UC_MEM_ACC | OP_DATA3_WC_MEM_ACC)))) {
        return;
    }
    uint64_t since_tag = field_get(op->data, OP_DATA_TAG_TO_RET);
    expect_that(oracle, record, FIELD_TIMING, since_tag && since_tag >= field_get(op->data, OP_DATA_COMP_TO_RET),
                "TagToRetCtr above 0 and at least CompToRetCtr", "TagToRetCtr", since_tag);
}

/* One op of several may lack what the instruction does, but none has what it does not. */
static void judge_kind_bit(struct oracle *oracle, struct record *record, enum field field, const char *name, bool due,
                           bool shown, bool one_op)
{
    expect_flag(oracle, record, field, name, due && (shown || one_op), shown);
}

static bool may_stream(const struct job *job, const struct insn *insn)
{
    return (insn->flags & INSN_STREAMING) ||
           ((insn->flags & INSN_STORE) && (insn->address_rule == ADDRESS_UNKNOWN || job->data[insn->window].type));
}

static void judge_instruction(struct oracle *oracle, struct record *record)
{
    const struct op_regs *op = &record->sample->op;
    const struct insn *insn = record->insn;
    const struct insn *next = insn_fuses_with(oracle->job->program, insn);
    bool branches = op->data & OP_DATA_BRN_RET;
    if (next && (insn->flags & INSN_NOP) && (branches || (op->data3 & ACCESS_OP))) {
        record->insn = insn = next;
        next = NULL;
    }
    if (insn_is_opaque(&oracle->ibs, insn)) {
        record->main_op = op->data3 & (insn->flags & INSN_STORE ? OP_DATA3_ST_OP : ACCESS_OP);
        judge_unknown_access(oracle, record);
        return;
    }
    bool one_op = insn_is_one_op(insn);
    bool fused = next && branches;
    judge_kind_bit(oracle, record, FIELD_KIND, "LdOp", insn->flags & (INSN_LOAD | INSN_PREFETCH),
                   op->data3 & OP_DATA3_LD_OP, one_op);
    judge_kind_bit(oracle, record, FIELD_KIND, "StOp", insn->flags & INSN_STORE, op->data3 & OP_DATA3_ST_OP, one_op);
    judge_kind_bit(oracle, record, FIELD_BRANCH, "BrnRet", fused || (insn->flags & INSN_BRANCH), branches, one_op);
    if (oracle->events[UNIT_OP].strmst) {
        expect_that(oracle, record, FIELD_FILTER, may_stream(oracle->job, insn), NULL, "strmst", 0);
    }
    bool accesses = (op->data3 & ACCESS_OP) && (insn->flags & (INSN_LOAD | INSN_STORE | INSN_PREFETCH));
    record->main_op = one_op || (insn->flags & INSN_BRANCH ? branches : accesses || (insn->flags & INSN_PREFETCH));
    if (accesses) {
        judge_access(oracle, record);
    }
    if (fused) {
        record->insn = next;
    }
    if (branches && (record->insn->flags & INSN_BRANCH)) {
        judge_branch(oracle, record, fused);
    }
}

/* A store to the code's own page flushes the pipeline, and no document says that this takes no microcode. */
static bool stores_beside_its_code(const struct job *job)
{
    const struct program *program = job->program;
    for (const struct insn *insn = program->insns; insn < program->insns + program->insn_count; insn++) {
        if ((insn->flags & INSN_STORE) && insn->address_rule != ADDRESS_UNKNOWN &&
            job->data[insn->window].physical / PAGE_BYTES == job->code[0].physical / PAGE_BYTES) {
            return true;
        }
    }
    return false;
}

/*
 * The microcode that enters an SMI or an NMI may carry the RIP of the instruction that it interrupts. Such a record is
 * counted, and not held against that instruction. One unit's NMIs make them common in the other's records.
 */
static void judge_microcode(struct oracle *oracle, struct record *record)
{
    const struct insn *insn = record->insn;
    bool flagged = record->sample->op.data & OP_DATA_MICROCODE;
    bool stranger = flagged && (record->wrong || (insn && insn_is_one_op(insn)));
    /* A locked access runs from microcode of its own, and is known by its address. */
    bool own_access =
        insn && (insn->flags & INSN_LOCKED) && (record->judged & ~record->wrong & FIELD_BIT(FIELD_LINEAR));
    if (flagged && record->wrong && !own_access) {
        record->judged = record->wrong = 0;
        record->main_op = false;
    }
    if (!oracle->events[UNIT_FETCH].period && !(insn && (insn->flags & (INSN_LOCKED | INSN_OTHER))) &&
        !(stranger && stores_beside_its_code(oracle->job))) {
        expect_that(oracle, record, FIELD_MICROCODE, !stranger, "few records of microcode between two instructions",
                    "Microcode", 1);
    }
}

static void judge_own(struct oracle *oracle, struct record *record)
{
    uint64_t rip = record->sample->op.rip;
    if (!oracle->job->program->insn_count) {
        record->main_op = true;
        judge_unknown_access(oracle, record);
        return;
    }
    bool retires = record->insn && !(record->insn->flags & INSN_UNREACHED);
    expect_that(oracle, record, FIELD_RIP, retires,
                record->insn ? "the RIP of an instruction that retires" : "the RIP at the start of an instruction",
                "RIP", rip);
    if (retires) {
        judge_instruction(oracle, record);
    }
    judge_microcode(oracle, record);
}

void judge_op(struct oracle *oracle, struct record *record)
{
    const struct op_regs *op = &record->sample->op;
    bool has_rip = op_rip_valid(&oracle->ibs, op);
    locate(oracle, record);
    if (!has_rip) {
        judge_invalid_rip(oracle, record);
    } else if (record->origin == ORIGIN_PROGRAM) {
        judge_own(oracle, record);
    } else {
        expect_that(oracle, record, FIELD_RIP, record->origin != ORIGIN_UNEXPLAINED,
                    "the RIP of code that can have run", "RIP", op->rip);
    }
    expect_that(oracle, record, FIELD_RIP_VALID, has_rip, "RipInvalid 0 in most records", "RipInvalid", 1);
    expect_that(oracle, record, FIELD_FOREIGN, record->origin != ORIGIN_FIRMWARE,
                "few records from outside the program and the probe", "RIP", op->rip);
    judge_timing(oracle, record);
}
