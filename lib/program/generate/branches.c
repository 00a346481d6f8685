/*
 * Pieces with branches. Each has one of these plans, where "..." is up to two straight pieces:
 *
 *   forward            forward call       backward
 *       branch END         call SUB           jmp START
 *       ...                ...            SUB:   ...
 *   END:                   jmp END            ret, or jmp END
 *                      SUB:   ...         START: ...
 *                          ret                branch SUB
 *                      END:               END:
 */
#include "lib/program/generate/pieces.h"

#define INNER_PIECES_MAX 2U

/* The constant is compared with anything from 0 to twice itself, and most often with itself. */
#define COMPARED_VALUES (2 * PROGRAM_CONSTANT + 1)

struct branch {
    struct insn *insn;
    struct insn *address; /* that gives an indirect one its target, or NULL */
};

static void aim(struct builder *builder, struct branch branch, uint32_t target)
{
    aim_branch(builder, branch.insn, target);
    if (branch.address) {
        aim_branch(builder, branch.address, target);
    }
}

static enum form_id draw_straight_form(struct builder *builder)
{
    enum form_id form;
    do {
        form = draw_form(builder);
    } while (forms[form].shape == SHAPE_BRANCH);
    return form;
}

/* A short branch can cross two such places. */
static void emit_inner(struct builder *builder)
{
    uint8_t outer = builder->piece;
    for (unsigned count = draw(builder, INNER_PIECES_MAX + 1); count; count--) {
        emit_straight_piece(builder, draw_straight_form(builder));
    }
    builder->piece = outer;
}

/* Code that only a wrong path runs. It goes with the branch that jumps over it, which would else go nowhere. */
static void emit_unreached(struct builder *builder)
{
    enum form_id form = draw_straight_form(builder);
    if (forms[form].shape == SHAPE_ACCESS) {
        emit_at(builder, form, draw_place(builder, form))->flags |= INSN_UNREACHED;
    } else {
        emit_nop(builder, 1)->flags |= INSN_UNREACHED;
    }
}

/* After CMP of two small numbers, which cannot overflow. */
static bool condition_holds(unsigned condition, uint32_t left, uint32_t right)
{
    bool holds = false;
    switch (condition & ~1U) {
    case IF_BELOW:
    case IF_SIGN:
    case IF_LESS:
        holds = left < right;
        break;
    case IF_EQUAL:
        holds = left == right;
        break;
    case IF_BELOW_OR_EQUAL:
    case IF_LESS_OR_EQUAL:
        holds = left <= right;
        break;
    case IF_PARITY:
        holds = !__builtin_parity((uint8_t)(left - right));
        break;
    default:
        break;
    }
    return holds != (condition & 1U);
}

/* Its direction is known. An access that leaves the flags alone may keep it from fusing with the compare. */
static struct insn *emit_decided(struct builder *builder, enum form_id form, unsigned condition)
{
    uint32_t right = one_in(builder, 3) ? PROGRAM_CONSTANT : draw(builder, COMPARED_VALUES);
    emit(builder, FORM_COMPARE_CONSTANT, right);
    enum form_id between = draw_straight_form(builder);
    if (forms[between].shape == SHAPE_ACCESS && !(forms[between].traits & TRAIT_ALU)) {
        emit_at(builder, between, draw_place(builder, between));
    }
    struct insn *insn = emit_conditional(builder, form, condition);
    insn->flags |= condition_holds(condition, PROGRAM_CONSTANT, right) ? INSN_ALWAYS_TAKEN : INSN_NEVER_TAKEN;
    return insn;
}

static struct insn *emit_jcc(struct builder *builder, enum form_id form)
{
    unsigned condition = draw(builder, CONDITION_CODES);
    if (one_in(builder, 2)) {
        return emit_decided(builder, form, condition);
    }
    /* It follows a test of the state, which no predictor can learn, or whatever came before. */
    if (one_in(builder, 3)) {
        emit(builder, one_in(builder, 2) ? FORM_TEST_STATE : FORM_COMPARE_STATE, random_next(&builder->random));
    }
    return emit_conditional(builder, form, condition);
}

static struct branch emit_branch(struct builder *builder, enum form_id form)
{
    if (form == FORM_JCC || form == FORM_JCC_SHORT) {
        return (struct branch){emit_jcc(builder, form), NULL};
    }
    struct insn *address = forms[form].flags & INSN_INDIRECT ? emit_code_address(builder) : NULL;
    if (!(forms[form].flags & INSN_LOAD)) {
        return (struct branch){emit(builder, form, 0), address};
    }
    struct place place = draw_place(builder, FORM_STORE_RDI);
    emit_at(builder, FORM_STORE_RDI, place);
    return (struct branch){emit_at(builder, form, place), address};
}

static void emit_forward(struct builder *builder, enum form_id form)
{
    struct branch branch = emit_branch(builder, form);
    if ((branch.insn->flags & (INSN_CONDITIONAL | INSN_ALWAYS_TAKEN)) == INSN_CONDITIONAL) {
        emit_inner(builder);
    } else {
        emit_unreached(builder);
    }
    aim(builder, branch, here(builder));
}

static void emit_forward_call(struct builder *builder, enum form_id form, enum form_id return_form)
{
    struct branch call = emit_branch(builder, form);
    uint32_t after_call = here(builder);
    emit_inner(builder);
    struct insn *over = emit(builder, FORM_JMP_SHORT, 0);
    aim(builder, call, here(builder));
    emit_inner(builder);
    aim_branch(builder, emit(builder, return_form, 0), after_call);
    aim_branch(builder, over, here(builder));
}

static void emit_backward(struct builder *builder, enum form_id form, enum form_id way_out)
{
    struct listing *listing = builder->listing;
    struct insn *over = emit(builder, FORM_JMP_SHORT, 0);
    uint32_t sub = here(builder);
    emit_inner(builder);
    struct insn *out = emit(builder, way_out, 0);
    aim_branch(builder, over, here(builder));
    emit_inner(builder);
    struct branch branch = emit_branch(builder, form);
    aim(builder, branch, sub);
    aim_branch(builder, out, here(builder));
    for (struct insn *insn = over + 1; insn <= out && (branch.insn->flags & INSN_NEVER_TAKEN); insn++) {
        insn->flags |= INSN_UNREACHED;
        listing->sources[insn - listing->insns].piece = builder->piece;
    }
}

void emit_branch_piece(struct builder *builder, enum form_id form)
{
    builder->piece = builder->piece_count++;
    enum insn_kind kind = insn_kind(forms[form].flags);
    bool backward = one_in(builder, 3);
    if (kind == KIND_CALL || kind == KIND_RETURN) {
        enum form_id call = kind == KIND_CALL ? form : FORM_CALL;
        (backward ? emit_backward : emit_forward_call)(builder, call, kind == KIND_RETURN ? form : FORM_RET);
    } else if (backward) {
        emit_backward(builder, form, FORM_JMP);
    } else {
        emit_forward(builder, form);
    }
}
