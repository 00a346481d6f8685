/* Branches, conditions and the stack. */
#include "tests/sim/x86/op.h"

/* In the order of their encoding, in which each is followed by its opposite. */
enum condition {
    IF_OVERFLOW,
    IF_BELOW,
    IF_ZERO,
    IF_BELOW_OR_EQUAL,
    IF_SIGN,
    IF_PARITY,
    IF_LESS,
    IF_LESS_OR_EQUAL
};

#define RFLAGS_CF BIT(0)
#define RFLAGS_PF BIT(2)
#define RFLAGS_ZF BIT(6)
#define RFLAGS_SF BIT(7)
#define RFLAGS_DF BIT(10)
#define RFLAGS_OF BIT(11)

uint64_t x86_rflags(void)
{
    return bits_if(x86_flags.carry, RFLAGS_CF) | bits_if(!__builtin_parity((uint8_t)x86_flags.result), RFLAGS_PF) |
           bits_if(!x86_flags.result, RFLAGS_ZF) | bits_if(x86_flags.result < 0, RFLAGS_SF) |
           bits_if(x86_flags.downward, RFLAGS_DF) | bits_if(x86_flags.overflow, RFLAGS_OF);
}

void x86_set_rflags(uint64_t rflags)
{
    uint64_t result = BIT(BYTE_BITS) | bits_if(rflags & RFLAGS_SF, BIT(63)) | !(rflags & RFLAGS_PF);
    x86_flags = (struct flags){rflags & RFLAGS_ZF ? 0 : (int64_t)result, rflags & RFLAGS_CF, rflags & RFLAGS_OF,
                               rflags & RFLAGS_DF};
}

static bool holds(const struct op *op)
{
    bool zero = !x86_flags.result, sign = x86_flags.result < 0, opposite = op->kind & 1;
    switch ((enum condition)(op->kind / 2)) {
    case IF_OVERFLOW:
        return x86_flags.overflow != opposite;
    case IF_BELOW:
        return x86_flags.carry != opposite;
    case IF_ZERO:
        return zero != opposite;
    case IF_BELOW_OR_EQUAL:
        return (x86_flags.carry || zero) != opposite;
    case IF_SIGN:
        return sign != opposite;
    case IF_PARITY:
        return __builtin_parity((uint8_t)x86_flags.result) == opposite;
    case IF_LESS:
        return (sign != x86_flags.overflow) != opposite;
    default:
        return (sign != x86_flags.overflow || zero) != opposite;
    }
}

struct op *run_jump(struct op *op)
{
    return op_after_branch(op, get(op_source(op), sizeof(uint64_t)));
}

struct op *run_jump_if(struct op *op)
{
    return holds(op) ? op_after_branch(op, op->immediate) : op + 1;
}

struct op *run_jump_if_not_zero(struct op *op)
{
    return x86_flags.result ? op_after_branch(op, op->immediate) : op + 1;
}

struct op *run_jump_by_count(struct op *op)
{
    bool taken = op->kind == JUMP_LOOP ? --x86_registers[X86_RCX] != 0 : x86_registers[X86_RCX] == 0;
    return taken ? op_after_branch(op, op->immediate) : op + 1;
}

static uint64_t operand_beside_stack(struct op *op)
{
    return get(op->from ? op->from : op_reach(op, op_address(op), sizeof(uint64_t), X86_READ), sizeof(uint64_t));
}

static void push(struct op *op, uint64_t value)
{
    x86_registers[X86_RSP] -= sizeof value;
    memcpy(op_memory(op, x86_registers[X86_RSP], sizeof value, X86_WRITE), &value, sizeof value);
}

static uint64_t pop(struct op *op)
{
    uint64_t value = get(op_memory(op, x86_registers[X86_RSP], sizeof value, X86_READ), sizeof value);
    x86_registers[X86_RSP] += sizeof value;
    return value;
}

struct op *run_call(struct op *op)
{
    uint64_t target = operand_beside_stack(op);
    push(op, op->rip + op->length);
    return op_after_branch(op, target);
}

struct op *run_return(struct op *op)
{
    uint64_t target = pop(op);
    x86_registers[X86_RSP] += (uint16_t)op->immediate;
    return op_after_branch(op, target);
}

struct op *run_push(struct op *op)
{
    push(op, operand_beside_stack(op));
    return op + 1;
}

struct op *run_pop(struct op *op)
{
    put(op->to, true, sizeof(uint64_t), pop(op));
    return op + 1;
}

struct op *run_leave(struct op *op)
{
    x86_registers[X86_RSP] = x86_registers[X86_RBP];
    x86_registers[X86_RBP] = pop(op);
    return op + 1;
}

struct op *run_move_if(struct op *op)
{
    const void *from = op_source(op);
    put(op->to, true, op->bytes, get(holds(op) ? from : op->to, op->bytes));
    return op + 1;
}

struct op *run_set_if(struct op *op)
{
    put(op_destination(op, X86_WRITE), op->to, 1, holds(op));
    return op + 1;
}
