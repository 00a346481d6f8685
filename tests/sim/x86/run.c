/*
 * Code is decoded a block at a time, up to a branch that is always taken. Programs are rewritten in place and modify
 * themselves, so a block is compared with its bytes again in each call, and after each write to code.
 */
#include "tests/sim/x86/op.h"

#include <stdio.h>

#define BLOCK_OPS         32U
#define BLOCK_BITS        10
#define SPREADER          UINT64_C(0x9E3779B97F4A7C15)
#define UNSTEADY_LAPS_MAX 2U
#define WORD_BITS         64

struct block {
    uint64_t rip, checked; /* the epoch in which it last was */
    const uint8_t *host;
    size_t bytes;
    unsigned count;
    struct op ops[BLOCK_OPS + 1];
    uint8_t code[BLOCK_OPS * LONGEST_INSTRUCTION];
};

uint64_t x86_registers[X86_REGISTERS];
uint8_t x86_vectors[VECTOR_REGISTERS + MMX_REGISTERS][ZMM_BYTES];
struct flags x86_flags;

static struct block blocks[BIT(BLOCK_BITS)];
static uint64_t epoch, exit_rip;
static uint32_t usable_isa;
static struct op *next_op;
static unsigned unsteady_laps; /* in a row */

struct op *run_onward(struct op *op)
{
    op = op_at(op->rip);
    return op->run(op);
}

static struct op *run_unknown(struct op *op)
{
    struct x86_extent extent = x86_reach(op->rip, 1, X86_EXECUTE);
    if (!extent.bytes) {
        x86_exception(op->rip, "#PF, as no code is mapped there");
    }
    char text[3 * LONGEST_INSTRUCTION + 1] = "";
    uint64_t offset = op->rip - extent.start;
    for (size_t i = 0; i < LONGEST_INSTRUCTION && offset + i < extent.bytes; i++) {
        snprintf(text + 3 * i, sizeof text - 3 * i, " %02x", extent.host[offset + i]);
    }
    x86_exception(op->rip, "#UD, or an instruction that the simulation does not know:%s", text);
}

static void decode_block(struct block *block, size_t size)
{
    block->bytes = block->count = 0;
    bool goes_on = true;
    while (goes_on && block->count < BLOCK_OPS) {
        struct op *op = &block->ops[block->count++];
        op->rip = block->rip + block->bytes;
        if (!op_decode(op, block->host + block->bytes, size - block->bytes, usable_isa)) {
            op->run = block->count > 1 ? run_onward : run_unknown;
            op->length = 0;
        }
        block->bytes += op->length;
        goes_on = op->length && op->run != run_jump && op->run != run_call && op->run != run_return;
    }
    block->ops[block->count] = (struct op){.run = run_onward, .rip = block->rip + block->bytes};
    memcpy(block->code, block->host, block->bytes);
}

static __attribute__((noinline)) struct op *check_block(struct block *block, uint64_t rip)
{
    static struct op nowhere = {.run = run_unknown};
    if (rip == exit_rip) {
        return NULL;
    }
    struct x86_extent extent = x86_reach(rip, 1, X86_EXECUTE);
    if (!extent.bytes) {
        nowhere.rip = rip;
        return &nowhere;
    }
    size_t size = extent.bytes - (rip - extent.start);
    block->host = extent.host + (rip - extent.start);
    block->checked = epoch;
    if (block->rip != rip || !block->bytes || block->bytes > size ||
        memcmp(block->code, block->host, block->bytes) != 0) {
        block->rip = rip;
        decode_block(block, size);
    }
    for (unsigned i = 0; i < block->count; i++) {
        block->ops[i].span = 0;
    }
    return block->ops;
}

struct op *op_at(uint64_t rip)
{
    struct block *block = &blocks[rip * SPREADER >> (WORD_BITS - BLOCK_BITS)];
    return block->rip == rip && block->checked == epoch ? block->ops : check_block(block, rip);
}

/* If the write is to the running block, what follows it is decoded afresh. */
static void note_write_to_code(struct op *op, const uint8_t *host, unsigned bytes)
{
    struct block *block = &blocks[((uintptr_t)op - (uintptr_t)blocks) / sizeof *block];
    epoch++;
    if (host + bytes > block->host && host < block->host + block->bytes) {
        block->bytes = 0;
        op[1].run = run_onward;
    }
}

static void *reach(struct op *op, uint64_t address, unsigned bytes, enum x86_access access, bool remember)
{
    struct x86_extent extent = x86_reach(address, bytes, access);
    bool writes = access == X86_WRITE || access == X86_STREAM;
    if (!extent.bytes) {
        x86_exception(op->rip, "#PF, as %u bytes at 0x%lx may not be %s", bytes, address, writes ? "written" : "read");
    }
    uint8_t *host = extent.host + (address - extent.start);
    if (writes && extent.is_code) {
        note_write_to_code(op, host, bytes);
    } else if (remember) {
        op->start = extent.start;
        op->span = extent.bytes - bytes + 1;
        op->host = extent.host;
    }
    return host;
}

void *op_reach(struct op *op, uint64_t address, unsigned bytes, enum x86_access access)
{
    return reach(op, address, bytes, access, false);
}

void *op_reach_again(struct op *op, uint64_t address, unsigned bytes, enum x86_access access)
{
    return reach(op, address, bytes, access, true);
}

void x86_begin(uint64_t entry, uint64_t exit, uint32_t isa)
{
    epoch++;
    unsteady_laps = 0;
    exit_rip = exit;
    usable_isa = isa;
    x86_flags = (struct flags){0};
    next_op = op_at(entry);
}

uint64_t x86_run(uint64_t limit)
{
    uint64_t left = limit;
    for (bool skipped = false; !skipped && left >= STEADY_LIMIT_MIN && unsteady_laps < UNSTEADY_LAPS_MAX;) {
        uint64_t ran;
        skipped = steady_run(&next_op, left, &ran);
        unsteady_laps = skipped ? 0 : unsteady_laps + 1;
        left -= ran;
    }
    struct op *op = next_op;
    for (; left && op; left--) {
        op = op->run(op);
    }
    next_op = op;
    return limit - left;
}

uint64_t x86_rip(void)
{
    return next_op ? next_op->rip : exit_rip;
}
