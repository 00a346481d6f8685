/* Whose op a record is, and whether it is of its instruction's kind. */
#include "lib/board/page_tables.h"
#include "lib/oracle/compare.h"

/* What the op of an interrupt breaks, under the RIP of an instruction. */
#define RULES_OF_ANOTHER_OP (RULE_BIT(RULE_KIND) | RULE_BIT(RULE_BRANCH) | RULE_BIT(RULE_LINEAR))

static bool has_linear_address(const struct op_regs *op)
{
    return (op->data3 & OP_DATA3_ACCESS) && (op->data3 & OP_DATA3_LIN_ADDR_VALID);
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
    const struct window *data = has_linear_address(op) ? data_window_at(job, op->lin_addr) : NULL;
    if (data && data->pages != PAGES_FIRMWARE) {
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
        !oracle->filters[UNIT_OP]) {
        expect_that(oracle, record, RULE_WITHHELD,
                    op->lin_addr != oracle->job->data[insn->window].linear + insn->displacement,
                    "RipInvalid 0 where the RIP is right", FIELD_RIP_INVALID, 1);
    }
    *record = (struct record){UNIT_OP, record->sample, ORIGIN_UNSAID, .judged = record->judged, .wrong = record->wrong};
}

/* The counters have 16 bits, which a slow access may overflow. */
static void judge_timing(struct oracle *oracle, struct record *record)
{
    const struct op_regs *op = &record->sample->op;
    if (cpu_has_erratum(&oracle->ibs, ERRATUM_1212 | ERRATUM_337) || (op->data & OP_DATA_MICROCODE) ||
        ((op->data3 & OP_DATA3_ACCESS) &&
         (op->data3 & (OP_DATA3_DC_MISS | OP_DATA3_UC_MEM_ACC | OP_DATA3_WC_MEM_ACC)))) {
        return;
    }
    uint64_t since_tag = field_get(op->data, OP_DATA_TAG_TO_RET);
    uint64_t since_completion = field_get(op->data, OP_DATA_COMP_TO_RET);
    expect_that(oracle, record, RULE_TIMING, since_tag && since_tag >= since_completion,
                "TagToRetCtr above 0 and at least CompToRetCtr", FIELD_TAG_TO_RET, since_tag);
}

/* One op of several may lack what the instruction does, but none has what it does not. */
static void judge_kind_bit(struct oracle *oracle, struct record *record, enum rule rule, enum field field, bool due,
                           bool shown, bool one_op)
{
    expect_flag(oracle, record, rule, field, due && (shown || one_op), shown);
}

static void judge_instruction(struct oracle *oracle, struct record *record)
{
    const struct op_regs *op = &record->sample->op;
    const struct insn *insn = record->insn;
    const struct insn *next = insn_fuses_with(oracle->job->program, insn);
    bool branches = op->data & OP_DATA_BRN_RET;
    if (next && (insn->flags & INSN_NOP) && (branches || (op->data3 & OP_DATA3_ACCESS))) {
        record->insn = insn = next;
        next = NULL;
    }
    if (insn_is_opaque(&oracle->ibs, insn)) {
        record->main_op = op->data3 & (insn->flags & INSN_STORE ? OP_DATA3_ST_OP : OP_DATA3_ACCESS);
        judge_unknown_access(oracle, record);
        return;
    }
    bool after_microcode = insn_follows_microcode(oracle->job->program, insn);
    bool one_op = insn_is_one_op(insn) && !after_microcode;

    /* A healthy part may leave out BrnFuse, so BrnRet is never wrong where the next instruction may have fused. */
    bool may_be_fused = next && branches;
    bool fused = may_be_fused && (!oracle->memory.distrusts_kind || (op->data & OP_DATA_BRN_FUSE));
    judge_kind_bit(oracle, record, RULE_KIND, FIELD_LD_OP, insn->flags & (INSN_LOAD | INSN_PREFETCH),
                   op->data3 & OP_DATA3_LD_OP, one_op);
    judge_kind_bit(oracle, record, RULE_KIND, FIELD_ST_OP, insn->flags & (INSN_STORE | INSN_PREFETCH),
                   op->data3 & OP_DATA3_ST_OP, one_op);
    judge_kind_bit(oracle, record, RULE_BRANCH, FIELD_BRN_RET, may_be_fused || (insn->flags & INSN_BRANCH), branches,
                   one_op);
    bool accesses = (insn->flags & (INSN_LOAD | INSN_STORE | INSN_PREFETCH)) &&
                    (one_op || (oracle->memory.distrusts_kind ? insn_uses_address(oracle, insn, op->lin_addr)
                                                              : (op->data3 & OP_DATA3_ACCESS) != 0));
    bool may_be_another_op = oracle->memory.distrusts_branch && (accesses || after_microcode);
    branches = ((insn->flags & INSN_BRANCH) && one_op) || (branches && !may_be_another_op);
    record->main_op = one_op || (insn->flags & INSN_BRANCH ? branches || oracle->memory.distrusts_kind
                                                           : accesses || (insn->flags & INSN_PREFETCH));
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

/* It shows no access and no branch, and holds no new address that one would have left. */
static bool is_blank(const struct oracle *oracle, const struct record *record)
{
    const struct op_regs *op = &record->sample->op;
    const struct insn *insn = record->insn;

    /* Under erratum 1215 a record may never get Val, so the target may be left over from one that nobody saw. */
    bool knows_the_last = oracle->before.rip && !cpu_has_erratum(&oracle->ibs, ERRATUM_1215);
    bool has_its_target = insn && (insn->flags & INSN_BRANCH) && op->br_target != oracle->before.br_target &&
                          op->br_target == record->code->linear + insn->target && knows_the_last;
    return !(op->data3 & (OP_DATA3_ACCESS | OP_DATA3_LIN_ADDR_VALID)) && !(op->data & OP_DATA_BRN_RET) &&
           !has_its_target;
}

/* Both its addresses say that it went to memory which only firmware and the probe use: the IDT, a stack or SMRAM. */
static bool is_a_foreign_access(const struct oracle *oracle, const struct op_regs *op)
{
    bool translated = (op->data3 & OP_DATA3_PHY_ADDR_VALID) && op->phys_addr;
    return has_linear_address(op) && op->lin_addr && op->lin_addr < WINDOW_FLOOR &&
           !data_window_at(oracle->job, op->lin_addr) &&
           (!translated || !((op->phys_addr ^ op->lin_addr) & oracle->physical_bits)) && !(op->data & OP_DATA_BRN_RET);
}

/* Whether the record as a whole is another op's, and not this instruction's with a wrong field. */
static bool is_of_other_code(const struct oracle *oracle, const struct record *record)
{
    const struct op_regs *op = &record->sample->op;
    const struct insn *insn = record->insn;

    /* A locked access runs from microcode of its own, and is known by its address. */
    bool own_access = insn && (insn->flags & INSN_LOCKED) && (record->judged & ~record->wrong & RULE_BIT(RULE_LINEAR));
    bool is_physical = record->data && op->lin_addr - record->data->physical < record->data->bytes;

    /* Where the instruction's address is not known, only the width may tell its access from an interrupt's. */
    rule_set telltales =
        RULES_OF_ANOTHER_OP | bits_if(insn && insn->address_rule == ADDRESS_UNKNOWN, RULE_BIT(RULE_WIDTH));
    return !own_access && ((op->data & OP_DATA_MICROCODE) ||
                           ((record->wrong & telltales) &&
                            (is_blank(oracle, record) || (is_a_foreign_access(oracle, op) && !is_physical))));
}

/*
 * The microcode that enters an SMI or an NMI carries the RIP of the instruction that it interrupts, and not every part
 * flags it. Such a record is not held against that instruction. It is counted instead, where it should be rare.
 */
static void judge_microcode(struct oracle *oracle, struct record *record)
{
    const struct insn *insn = record->insn;
    const struct job *job = oracle->job;
    bool flagged = record->sample->op.data & OP_DATA_MICROCODE;
    bool foreign = record->wrong && is_of_other_code(oracle, record);
    bool misfit = foreign || (flagged && insn && insn_is_one_op(insn));
    enum field missing = oracle->mismatches[0].field;
    if (foreign) {
        record->judged = record->wrong = 0;
        record->main_op = false;
    }
    if (oracle->interrupted || oracle->filters[UNIT_OP] ||
        (insn && ((insn->flags & (INSN_LOCKED | INSN_OTHER)) || insn_follows_microcode(job->program, insn))) ||
        (misfit && stores_beside_its_code(job))) {
        return;
    }
    expect_that(oracle, record, RULE_MICROCODE, !misfit || !flagged,
                "few records of microcode between two instructions", FIELD_MICROCODE, 1);
    if (job->events[UNIT_OP].period <= SHORT_PERIOD_MAX) {
        expect_that(oracle, record, RULE_INTERRUPTED, !misfit || flagged,
                    "few records that have nothing of their instruction", missing, record->sample->op.data3);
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
    expect_that(oracle, record, RULE_RIP, retires,
                record->insn ? "the RIP of an instruction that retires" : "the RIP at the start of an instruction",
                FIELD_RIP, rip);
    if (retires && (oracle->program_flags & (INSN_SYSTEM | INSN_UPPER)) && judge_system(oracle, record)) {
        return;
    }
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
        expect_that(oracle, record, RULE_RIP, record->origin != ORIGIN_UNEXPLAINED, "the RIP of code that can have run",
                    FIELD_RIP, op->rip);
    }
    if (oracle->spares_the_handler) {
        expect_that(oracle, record, RULE_RIP_VALID, has_rip || (oracle->program_flags & INSN_SYSTEM),
                    "RipInvalid 0 in most records", FIELD_RIP_INVALID, 1);
    }

    /* A filter may pass nothing but these few, so their share says nothing then. */
    if (!oracle->filters[UNIT_OP]) {
        expect_that(oracle, record, RULE_FOREIGN, record->origin != ORIGIN_FIRMWARE,
                    "few records from outside the program and the probe", FIELD_RIP, op->rip);
    }
    judge_timing(oracle, record);
    oracle->memory.has_seen_strmst |= (op->data2 & OP_DATA2_STRM_ST) != 0;
    oracle->before = *op;
}
