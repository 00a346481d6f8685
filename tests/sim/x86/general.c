/* The other instructions on general registers and memory. */
#include "tests/sim/x86/op.h"

#define RAX (&x86_registers[X86_RAX])
#define RDX (&x86_registers[X86_RDX])

__extension__ typedef __int128 double_word;
__extension__ typedef unsigned __int128 unsigned_double_word;

struct op *run_nop(struct op *op)
{
    return op + 1;
}

INLINE struct op *give(struct op *op, uint64_t value)
{
    put(op->to, true, op->bytes, value);
    return op + 1;
}

struct op *run_lea(struct op *op)
{
    return give(op, op_address(op));
}

struct op *run_zero_extend(struct op *op)
{
    return give(op, get(op_source(op), op->source_bytes));
}

struct op *run_sign_extend(struct op *op)
{
    return give(op, (uint64_t)sign_extend(get(op_source(op), op->source_bytes), op->source_bytes));
}

struct op *run_multiply_immediate(struct op *op)
{
    return give(op, arithmetic_apply(OP_IMUL, op->bytes, get(op_source(op), op->bytes), op->immediate));
}

static void divide(const struct op *op, uint64_t divisor)
{
    unsigned bits = op->bytes * BYTE_BITS;
    uint64_t high = get(RDX, op->bytes), low = get(RAX, op->bytes);
    bool is_signed = op->kind == PRODUCT_IDIV;
    bool negative = is_signed && sign_extend(high, op->bytes) < 0;
    bool by_negative = is_signed && sign_extend(divisor, op->bytes) < 0;
    unsigned_double_word whole = (negative ? (unsigned_double_word)sign_extend(high, op->bytes) : high) << bits | low;
    whole = negative ? -whole : whole;
    divisor = by_negative ? -(uint64_t)sign_extend(divisor, op->bytes) : divisor;
    uint64_t most = is_signed ? BIT(bits - 1) - (negative == by_negative) : BITS(bits - 1, 0);
    if (!divisor || whole / divisor > most) {
        x86_exception(op->rip, "#DE, a division by 0 or with too large a result");
    }
    uint64_t quotient = (uint64_t)(whole / divisor), remainder = (uint64_t)(whole % divisor);
    put(RAX, true, op->bytes, negative == by_negative ? quotient : -quotient);
    put(RDX, true, op->bytes, negative ? -remainder : remainder);
}

struct op *run_product(struct op *op)
{
    uint64_t right = get(op_source(op), op->bytes), left = get(RAX, op->bytes);
    if (op->kind >= PRODUCT_DIV) {
        divide(op, right);
        return op + 1;
    }
    unsigned_double_word product = (unsigned_double_word)left * right;
    x86_flags.carry = x86_flags.overflow = product >> (op->bytes * BYTE_BITS) != 0;
    if (op->kind == PRODUCT_IMUL) {
        product = (unsigned_double_word)((double_word)sign_extend(left, op->bytes) * sign_extend(right, op->bytes));
        arithmetic_apply(OP_IMUL, op->bytes, left, right);
    }
    put(RAX, true, op->bytes, (uint64_t)product);
    put(RDX, true, op->bytes, (uint64_t)(product >> (op->bytes * BYTE_BITS)));
    return op + 1;
}

static struct op *exchange(struct op *op, bool adds)
{
    void *to = op_destination(op, X86_WRITE);
    uint64_t old = get(to, op->bytes), value = get(op->from, op->bytes);
    put(op->from, true, op->bytes, old);
    put(to, op->to, op->bytes, adds ? arithmetic_apply(OP_ADD, op->bytes, old, value) : value);
    return op + 1;
}

struct op *run_exchange(struct op *op)
{
    return exchange(op, false);
}

struct op *run_exchange_add(struct op *op)
{
    return exchange(op, true);
}

struct op *run_compare_exchange(struct op *op)
{
    void *to = op_destination(op, X86_WRITE);
    uint64_t old = get(to, op->bytes);
    if (arithmetic_apply(OP_CMP, op->bytes, get(RAX, op->bytes), old)) {
        put(RAX, true, op->bytes, old);
    } else {
        put(to, op->to, op->bytes, get(op->from, op->bytes));
    }
    return op + 1;
}

struct op *run_swap_bytes(struct op *op)
{
    return give(op, __builtin_bswap64(get(op->to, op->bytes)) >> spare_bits(op->bytes));
}

struct op *run_count_bits(struct op *op)
{
    uint64_t value = get(op_source(op), op->bytes), bits = op->bytes * BYTE_BITS;
    uint64_t trailing = value ? (uint64_t)__builtin_ctzll(value) : bits;
    uint64_t leading = value ? (uint64_t)__builtin_clzll(value) - spare_bits(op->bytes) : bits;
    const uint64_t results[] = {(uint64_t)__builtin_popcountll(value), trailing, leading, trailing, bits - 1 - leading};
    bool finds = op->kind >= FIND_LOWEST;
    x86_flags.result = (finds ? value : results[op->kind]) != 0;
    x86_flags.carry = !value && op->kind != COUNT_POPULATION;
    x86_flags.overflow = false;
    return finds && !value ? op + 1 : give(op, results[op->kind]);
}

struct op *run_change_flag(struct op *op)
{
    if (op->kind == DIRECTION_CLEAR || op->kind == DIRECTION_SET) {
        x86_flags.downward = op->kind == DIRECTION_SET;
    } else {
        x86_flags.carry = op->kind == CARRY_FLIP ? !x86_flags.carry : op->kind == CARRY_SET;
    }
    return op + 1;
}

struct op *run_widen(struct op *op)
{
    put(RAX, true, op->bytes, (uint64_t)sign_extend(*RAX, op->bytes / 2U));
    return op + 1;
}

struct op *run_spread_sign(struct op *op)
{
    put(RDX, true, op->bytes, bits_if(sign_extend(*RAX, op->bytes) < 0, UINT64_MAX));
    return op + 1;
}

struct op *run_string(struct op *op)
{
    uint64_t *count = &x86_registers[X86_RCX], *from = &x86_registers[X86_RSI], *to = &x86_registers[X86_RDI];
    uint64_t step = x86_flags.downward ? -(uint64_t)op->bytes : op->bytes, value = *RAX;
    if (op->repeated && !*count) {
        return op + 1;
    }
    if (op->kind != STRING_STORE) {
        value = get(op_reach(op, *from, op->bytes, X86_READ), op->bytes);
        *from += step;
    }
    if (op->kind == STRING_LOAD) {
        put(RAX, true, op->bytes, value);
    } else {
        put(op_memory(op, *to, op->bytes, X86_WRITE), false, op->bytes, value);
        *to += step;
    }
    return op->repeated && --*count ? op : op + 1;
}

struct op *run_flush(struct op *op)
{
    op_memory(op, op_address(op), 1, X86_FLUSH);
    return op + 1;
}

struct op *run_clzero(struct op *op)
{
    memset(op_memory(op, *RAX - *RAX % CACHE_LINE_BYTES, CACHE_LINE_BYTES, X86_STREAM), 0, CACHE_LINE_BYTES);
    return op + 1;
}

struct op *run_movdir64b(struct op *op)
{
    uint64_t address = get(op->to, sizeof(uint64_t));
    if (address % CACHE_LINE_BYTES) {
        x86_exception(op->rip, "#GP, a direct store to 0x%lx, which is not aligned", address);
    }
    const void *from = op_reach(op, op_address(op), CACHE_LINE_BYTES, X86_READ);
    memmove(op_memory(op, address, CACHE_LINE_BYTES, X86_STREAM), from, CACHE_LINE_BYTES);
    return op + 1;
}
