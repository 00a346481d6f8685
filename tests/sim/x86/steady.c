/*
 * Skipping the laps of a loop that provably repeats itself. One lap is watched. A register is free if nothing else
 * reads it, and the lap either only adds to it and multiplies it, or only rotates it. If the lap leaves memory and all
 * other registers as they were, every lap will. The free registers' values after any number of laps can then be worked
 * out. Nothing is approximate.
 */
#include "tests/sim/x86/op.h"

#define LAP_OPS_MAX     160U
#define CONDITION_CARRY 1 /* and its opposite: half the number of each */

_Static_assert(2 * LAP_OPS_MAX < STEADY_LIMIT_MIN, "finding a lap and watching it must fit");

/* What a lap does to a free register. */
struct affine {
    uint64_t factor, term;
};

struct lap {
    struct affine maps[X86_REGISTERS];
    uint64_t rotations[X86_REGISTERS]; /* to the left */
    uint64_t stepped, rotated, read;   /* a bit for each register */
    bool uses_carry, steps_carry;
};

static uint64_t register_bit(const void *operand)
{
    uintptr_t offset = (uintptr_t)operand - (uintptr_t)x86_registers;
    return offset < sizeof x86_registers ? BIT(offset / sizeof(uint64_t)) : 0;
}

static struct affine compose(struct affine first, struct affine second)
{
    return (struct affine){first.factor * second.factor, first.term * second.factor + second.term};
}

static uint64_t apply_often(struct affine map, uint64_t times, uint64_t value)
{
    for (; times; times /= 2, map = compose(map, map)) {
        value = times % 2 ? value * map.factor + map.term : value;
    }
    return value;
}

/* What the op does to its register. The factor is 0 if that is no such step. */
static struct affine step_of(const struct op *op)
{
    if (op->run == run_lea && op->base == op->to && op->index != op->to && !op->address_32) {
        return (struct affine){1, op_address(op) - *op->base};
    }
    if (!op->is_arithmetic || !op->from) {
        return (struct affine){0};
    }
    uint64_t by = get(op->from, sizeof by);
    switch (op->kind) {
    case OP_ADD:
    case OP_INC:
        return (struct affine){1, by};
    case OP_SUB:
    case OP_DEC:
        return (struct affine){1, -by};
    case OP_IMUL:
        return (struct affine){by, 0};
    case OP_NOT:
        return (struct affine){UINT64_MAX, UINT64_MAX};
    default:
        return (struct affine){0};
    }
}

static bool note_step(struct lap *lap, const struct op *op)
{
    if (op->bytes != sizeof(uint64_t) || !register_bit(op->to)) {
        return false;
    }
    ptrdiff_t which = (uint64_t *)op->to - x86_registers;
    struct affine step = step_of(op);
    if (op->is_arithmetic && op->kind == OP_ROL) {
        lap->rotations[which] += get(op->from, 1);
        lap->rotated |= BIT(which);
    } else if (step.factor) {
        lap->maps[which] = compose(lap->maps[which], step);
        lap->stepped |= BIT(which);
    } else {
        return false;
    }
    lap->read |= register_bit(op->from) | register_bit(op->index);
    lap->steps_carry |= op->is_arithmetic && op->kind != OP_INC && op->kind != OP_DEC;
    return true;
}

/* False if the instruction has a hidden operand other than the stack, or depends on a flag other than the carry. */
static bool note_op(struct lap *lap, const struct op *op)
{
    if (note_step(lap, op)) {
        return true;
    }
    lap->read |= register_bit(op->to) | register_bit(op->from) | register_bit(op->base) | register_bit(op->index);
    if (op->is_arithmetic) {
        lap->uses_carry |= op->kind == OP_ADC || op->kind == OP_SBB || op->kind == OP_RCL || op->kind == OP_RCR;
        return true;
    }
    if (op->run == run_jump_if) {
        lap->uses_carry = true;
        return op->kind / 2 == CONDITION_CARRY;
    }
    if (op->run == run_call || op->run == run_return) {
        lap->read |= BIT(X86_RSP);
        return true;
    }
    return op->run == run_nop || op->run == run_flush || op->run == run_jump || op->run == run_lea ||
           op->run == run_zero_extend || op->run == run_vector_store || op->run == run_vector_load ||
           op->run == run_lanewise;
}

/* Runs it. False if it may have changed memory. */
static bool keeps_memory(struct op **next)
{
    struct op *op = *next;
    bool pushes = op->run == run_call, writes = pushes || !op->to;
    uint64_t offset = (pushes ? x86_registers[X86_RSP] - op->bytes : op_address(op)) - op->start;
    if (!writes || offset >= op->span) {
        *next = op->run(op);
        return !writes;
    }
    const uint8_t *place = op->host + offset;
    unsigned bytes = op->bytes;
    uint8_t before[ZMM_BYTES];
    memcpy(before, place, bytes);
    *next = op->run(op);
    return memcmp(before, place, bytes) == 0;
}

static uint64_t free_registers(const struct lap *lap)
{
    return (lap->stepped ^ lap->rotated) & ~lap->read;
}

static struct op *resolved(struct op *op)
{
    return op && op->run == run_onward ? op_at(op->rip) : op;
}

/* Runs up to the JNZ that closes the lap. Returns the register that the DEC before it counts down, or NULL. */
static uint64_t *watch(struct op **next, struct lap *lap, uint64_t *ran)
{
    uint64_t *counter = NULL, first_rip = (*next)->rip;
    for (unsigned count = 0; count < LAP_OPS_MAX && (*next = resolved(*next)); count++) {
        struct op *op = *next;
        if (op->run == run_jump_if_not_zero) {
            *next = op->run(op);
            ++*ran;
            return *next && (*next)->rip == first_rip ? counter : NULL;
        }
        if (!note_op(lap, op)) {
            return NULL;
        }
        counter = op->is_arithmetic && op->kind == OP_DEC && op->bytes == sizeof(uint64_t) ? op->to : NULL;
        ++*ran;
        if (!keeps_memory(next)) {
            return NULL;
        }
    }
    return NULL;
}

static bool repeats(const struct lap *lap, const uint64_t before[X86_REGISTERS], bool carry, const uint64_t *counter)
{
    uint64_t free = free_registers(lap);
    for (unsigned i = 0; i < X86_REGISTERS; i++) {
        if (!(free & BIT(i)) && x86_registers[i] != before[i]) {
            return false;
        }
    }
    struct affine map = lap->maps[counter - x86_registers];
    return (free & register_bit(counter)) && map.factor == 1 && map.term == UINT64_MAX &&
           (!lap->uses_carry || (!lap->steps_carry && carry == x86_flags.carry));
}

bool steady_run(struct op **next, uint64_t limit, uint64_t *ran)
{
    bool at_lap = false;
    for (*ran = 0; !at_lap; ++*ran) {
        if (!(*next = resolved(*next)) || *ran == LAP_OPS_MAX) {
            return false;
        }
        at_lap = (*next)->run == run_jump_if_not_zero;
        *next = (*next)->run(*next);
    }
    struct lap lap = {0};
    uint64_t before[X86_REGISTERS], began = *ran;
    bool carry = x86_flags.carry;
    uint8_t vectors[sizeof x86_vectors];
    memcpy(vectors, x86_vectors, sizeof vectors);
    for (unsigned i = 0; i < X86_REGISTERS; i++) {
        lap.maps[i].factor = 1;
        before[i] = x86_registers[i];
    }
    uint64_t *counter = *next ? watch(next, &lap, ran) : NULL;
    if (!counter || !*counter || !repeats(&lap, before, carry, counter) ||
        memcmp(vectors, x86_vectors, sizeof vectors) != 0) {
        return false;
    }

    /* The last lap really runs, and so sets the flags. */
    uint64_t length = *ran - began, laps = min_u64((limit - *ran) / length, *counter - 1);
    FOR_EACH_BIT (i, free_registers(&lap)) {
        uint64_t value = apply_often(lap.maps[i], laps, x86_registers[i]), left = lap.rotations[i] * laps % U64_BITS;
        x86_registers[i] = value << left | value >> -left % U64_BITS;
    }
    *ran += laps * length;
    return true;
}
