/*
 * Code is decoded a block at a time, up to a branch that is always taken. Programs are rewritten in place and modify
 * themselves, so a block is compared with its bytes again in each call, and after each write to code.
 */
#include "tests/model/core/decode.h"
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
    size_t bytes, room; /* that it has, and that are mapped from its start on */
    unsigned count;
    uint32_t isa;
    struct op *cut; /* an op that a write to the block has turned into run_onward */
    struct op ops[BLOCK_OPS + 1];
    uint8_t code[BLOCK_OPS * LONGEST_INSTRUCTION];
};

uint64_t x86_registers[X86_REGISTERS], x86_data_base;
uint8_t x86_vectors[VECTOR_REGISTERS + MMX_REGISTERS][ZMM_BYTES];
struct flags x86_flags;

static struct block blocks[BIT(BLOCK_BITS)];
static uint64_t epoch, call_epoch, exit_rip; /* each call, and each write to code, begins an epoch */
static uint32_t usable_isa;
static struct op *next_op, *stopped_at; /* the second has ended the run before it was carried out */
static unsigned unsteady_laps;          /* in a row */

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

/* Whether the op that the block has at that place still stands. */
static bool is_unchanged(const struct block *block, const struct op *op, unsigned old_count, size_t at)
{
    return op < block->ops + old_count && op != block->cut && op->length && op->rip == block->rip + at &&
           at + op->length <= block->room && memcmp(block->code + at, block->host + at, op->length) == 0;
}

static void decode_block(struct block *block)
{
    unsigned old_count = block->isa == usable_isa ? block->count : 0;
    block->bytes = block->count = 0;
    bool goes_on = true;
    while (goes_on && block->count < BLOCK_OPS) {
        struct op *op = &block->ops[block->count++];
        if (!is_unchanged(block, op, old_count, block->bytes)) {
            op->rip = block->rip + block->bytes;
            if (!op_bind(op, block->host + block->bytes, block->room - block->bytes, usable_isa)) {
                op->run = block->count > 1 ? run_onward : run_unknown;
                op->length = 0;
            }
        }
        block->bytes += op->length;
        goes_on =
            op->length && op->run != run_jump && op->run != run_call && op->run != run_return && op->run != run_system;
    }
    block->ops[block->count] = (struct op){.run = run_onward, .rip = block->rip + block->bytes};
    block->isa = usable_isa;
    block->cut = NULL;
    memcpy(block->code, block->host, block->bytes);
}

/* For a block's first use in a call. Returns false if nothing is mapped there. */
static bool find_block(struct block *block, uint64_t rip)
{
    struct x86_extent extent = x86_reach(rip, 1, X86_EXECUTE);
    if (!extent.bytes) {
        return false;
    }
    if (block->rip != rip) {
        block->bytes = block->count = 0;
    }
    block->rip = rip;
    block->room = extent.bytes - (rip - extent.start);
    block->host = extent.host + (rip - extent.start);
    for (unsigned i = 0; i < block->count; i++) {
        block->ops[i].span = block->ops[i].code_span = 0;
    }
    return true;
}

static __attribute__((noinline)) struct op *check_block(struct block *block, uint64_t rip)
{
    static struct op nowhere = {.run = run_unknown};
    if (rip == exit_rip) {
        return NULL;
    }
    if ((block->rip != rip || block->checked < call_epoch) && !find_block(block, rip)) {
        nowhere.rip = rip;
        return &nowhere;
    }
    block->checked = epoch;
    if (!block->bytes || block->cut || block->bytes > block->room || block->isa != usable_isa ||
        memcmp(block->code, block->host, block->bytes) != 0) {
        decode_block(block);
    }
    return block->ops;
}

static struct block *block_for(uint64_t rip)
{
    return &blocks[rip * SPREADER >> (WORD_BITS - BLOCK_BITS)];
}

static bool is_ready(const struct block *block, uint64_t rip)
{
    return block->rip == rip && block->checked == epoch;
}

struct op *op_at(uint64_t rip)
{
    struct block *block = block_for(rip);
    return is_ready(block, rip) ? block->ops : check_block(block, rip);
}

struct op *op_after_branch(struct op *branch, uint64_t rip)
{
    if (branch->last_target && is_ready(branch->last_target, rip)) {
        return branch->last_target->ops;
    }
    branch->last_target = block_for(rip);
    return op_at(rip);
}

/* If the write is to the rest of the running block, that is looked at afresh. */
static void note_write_to_code(struct op *op, const uint8_t *host, unsigned bytes)
{
    struct block *block = &blocks[((uintptr_t)op - (uintptr_t)blocks) / sizeof *block];
    epoch++;
    if (host + bytes > block->host + (op[1].rip - block->rip) && host < block->host + block->bytes) {
        block->cut = op + 1;
        block->cut->run = run_onward;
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
    bool writes_code = writes && extent.is_code;
    if (writes_code) {
        note_write_to_code(op, host, bytes);
    }
    if (remember) {
        op->start = extent.start;
        op->span = bits_if(!writes_code, extent.bytes - bytes + 1);
        op->code_span = bits_if(writes_code, extent.bytes - bytes + 1);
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
    if (address - op->start >= op->code_span) {
        return reach(op, address, bytes, access, true);
    }
    note_write_to_code(op, op->host + (address - op->start), bytes);
    return op->host + (address - op->start);
}

struct op *run_read_counter(struct op *op)
{
    stopped_at = op;
    return NULL;
}

struct op *run_system(struct op *op)
{
    return run_read_counter(op);
}

static void read_counter(const struct op *op)
{
    uint64_t value;
    if (!x86_read_counter(op->kind, (uint32_t)x86_registers[X86_RCX], &value)) {
        x86_exception(op->rip, "#GP, as there is no register 0x%x to read", (uint32_t)x86_registers[X86_RCX]);
    }
    x86_registers[X86_RAX] = (uint32_t)value;
    x86_registers[X86_RDX] = value >> (WORD_BITS / 2);
    if (op->kind == X86_RDTSCP) {
        x86_registers[X86_RCX] = 0;
    }
}

/* `ran` counts the op that stopped it. A read is carried out if nothing ran before it. Returns how many really ran. */
static uint64_t end_early(uint64_t ran)
{
    next_op = stopped_at;
    stopped_at = NULL;
    if (ran > 1 || next_op->run == run_system) {
        return ran - 1;
    }
    read_counter(next_op++);
    return 1;
}

void x86_flush(void)
{
    call_epoch = ++epoch;
}

void x86_jump(uint64_t rip, bool is_32_bits)
{
    usable_isa = (usable_isa & ~X86_32_BITS) | (is_32_bits ? X86_32_BITS : 0);
    next_op = op_at(rip);
}

void x86_begin(uint64_t entry, uint64_t exit, uint32_t isa)
{
    x86_flush();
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
    return stopped_at ? end_early(limit - left) : limit - left;
}

const uint8_t *x86_vector(int number)
{
    return x86_vectors[number];
}

uint64_t x86_rip(void)
{
    return next_op ? next_op->rip : exit_rip;
}
