#include "lib/commands/record/listing.h"

#include "lib/commands/record/judge.h"
#include "lib/decode/decode.h"
#include "lib/decode/level.h"

#define ADDRESS_TEXT_SIZE sizeof "ffffffffffffffff"

enum interest {
    INTEREST_FOREIGN,
    INTEREST_WORKLOAD,
    INTEREST_MEMORY,
    INTEREST_HIGHEST
};

static const char *format_place(const struct take *take, enum ibs_unit unit, const struct sample *sample,
                                char text[SYMBOL_TEXT_SIZE])
{
    uint64_t address = sample_address(&take->ibs, unit, sample);
    return address ? symbol_format(&take->machine->image, address, text) : "unknown";
}

void listing_print_record(const struct take *take, enum ibs_unit unit, const struct sample *sample)
{
    char place[SYMBOL_TEXT_SIZE];
    const struct insn *site = unit == UNIT_OP ? take_site(take, sample) : NULL;
    out_printf(take->out, "sample: %zu cpu %u %s%s%s\n", (size_t)(sample - take->capture.units[unit].samples) + 1,
               take->cpu, format_place(take, unit, sample, place), site ? " " : "", site ? site->mnemonic : "");
    decode_sample(take->out, &take->ibs, unit, sample);

    uint64_t level = unit == UNIT_OP ? level_word(&take->ibs, &sample->op) : LEVEL_WORD_NONE;
    if (level != LEVEL_WORD_NONE) {
        char text[LEVEL_TEXT_SIZE];
        out_wrapped(take->out, "memory: ", level_format(level, text));
    }
}

void listing_print_all(const struct take *take)
{
    for (enum ibs_unit unit = 0; unit < UNIT_COUNT; unit++) {
        for (size_t i = 0; i < take->capture.units[unit].count && !take->machine->aborted(); i++) {
            listing_print_record(take, unit, &take->capture.units[unit].samples[i]);
        }
    }
}

static const char *op_kind(const struct take *take, const struct sample *sample)
{
    if (take_is_streaming(take, sample)) {
        return "stream";
    }
    if (sample->op.data3 & (OP_DATA3_LD_OP | OP_DATA3_ST_OP)) {
        return sample->op.data3 & OP_DATA3_LD_OP ? "load" : "store";
    }
    return sample->op.data & OP_DATA_BRN_RET ? "branch" : "other";
}

static const char *format_address(bool valid, uint64_t address, char text[ADDRESS_TEXT_SIZE])
{
    text_format(text, ADDRESS_TEXT_SIZE, "%lx", address);
    return valid ? text : "-";
}

#define ROW_FORMAT(cycles) "row: %-27.27s %-7s %12s " cycles " %.14s\n"

static void print_row(const struct take *take, enum ibs_unit unit, const struct sample *sample)
{
    char place[SYMBOL_TEXT_SIZE];
    char address[ADDRESS_TEXT_SIZE];
    const char *where = format_place(take, unit, sample, place);
    if (unit == UNIT_FETCH) {
        uint64_t ctl = sample->fetch.ctl;
        out_printf(take->out, ROW_FORMAT("%6lu"), where, ctl & FETCH_CTL_COMP ? "fetch" : "aborted",
                   format_address(ctl & FETCH_CTL_PHY_ADDR_VALID, sample->fetch.phys_addr, address),
                   fetch_status_valid(&take->ibs, &sample->fetch) ? field_get(ctl, FETCH_CTL_LAT) : 0, "-");
        return;
    }
    const struct op_regs *op = &sample->op;
    uint64_t level = level_word(&take->ibs, op);
    bool memory = level != LEVEL_WORD_NONE;
    out_printf(take->out, ROW_FORMAT("%6lu"), where, op_kind(take, sample),
               format_address(memory && (op->data3 & OP_DATA3_LIN_ADDR_VALID), op->lin_addr, address),
               field_get(op->data, OP_DATA_TAG_TO_RET), memory ? level_name(level) : "-");
}

static enum interest interest_of(const struct take *take, enum ibs_unit unit, const struct sample *sample)
{
    if (!kernel_holds(take->run->kernel, sample_address(&take->ibs, unit, sample))) {
        return INTEREST_FOREIGN;
    }
    if (unit == UNIT_FETCH || !(sample->op.data3 & (OP_DATA3_LD_OP | OP_DATA3_ST_OP))) {
        return INTEREST_WORKLOAD;
    }
    bool telling = take_is_streaming(take, sample) || op_source_valid(&take->ibs, &sample->op);
    return telling ? INTEREST_HIGHEST : INTEREST_MEMORY;
}

static void print_some_of(const struct take *take, enum ibs_unit unit, size_t full, size_t rows)
{
    const struct sample_buffer *buffer = &take->capture.units[unit];
    size_t shown = 0;
    for (int interest = INTEREST_HIGHEST; interest >= INTEREST_FOREIGN; interest--) {
        for (size_t i = 0; i < buffer->count && shown < full + rows; i++) {
            const struct sample *sample = &buffer->samples[i];
            if ((int)interest_of(take, unit, sample) != interest) {
                continue;
            }
            if (shown == full) {
                out_printf(take->out, ROW_FORMAT("%6s"), "where", "kind", unit == UNIT_OP ? "address" : "physical",
                           "cycles", "level");
            }
            (shown++ < full ? listing_print_record : print_row)(take, unit, sample);
        }
    }
}

void listing_print_some(const struct take *take, size_t full, size_t rows)
{
    for (enum ibs_unit unit = 0; unit < UNIT_COUNT; unit++) {
        print_some_of(take, unit, full, rows);
    }
}
