#include "lib/commands/record/listing.h"

#include "lib/decode/decode.h"
#include "lib/decode/level.h"

#define ADDRESS_TEXT_SIZE sizeof "ffffffffffffffff"

enum interest {
    INTEREST_FOREIGN,
    INTEREST_WORKLOAD,
    INTEREST_MEMORY,
    INTEREST_HIGHEST
};

static const char *format_place(const struct listing *listing, enum ibs_unit unit, const struct sample *sample,
                                char text[SYMBOL_TEXT_SIZE])
{
    uint64_t address = sample_address(&listing->of->ibs, unit, sample);
    return address ? workload_place(&listing->machine->image, address, text) : "unknown";
}

static void print_record(const struct listing *listing, enum ibs_unit unit, const struct sample *sample)
{
    char place[SYMBOL_TEXT_SIZE];
    const struct insn *site =
        unit == UNIT_OP ? workload_insn_at(&listing->of->run, sample_address(&listing->of->ibs, unit, sample)) : NULL;
    out_printf(listing->out, "sample: %zu cpu %u %s%s%s\n",
               (size_t)(sample - listing->of->capture.units[unit].samples) + 1, listing->of->cpu,
               format_place(listing, unit, sample, place), site ? " " : "", site ? site->mnemonic : "");
    decode_sample(listing->out, &listing->of->ibs, unit, sample);

    uint64_t level = unit == UNIT_OP ? level_word(&listing->of->ibs, &sample->op) : LEVEL_WORD_NONE;
    if (level != LEVEL_WORD_NONE) {
        char text[LEVEL_TEXT_SIZE];
        out_wrapped(listing->out, "memory: ", level_format(level, text));
    }
}

void listing_print_all(const struct listing *listing)
{
    for (enum ibs_unit unit = 0; unit < UNIT_COUNT; unit++) {
        for (size_t i = 0; i < listing->of->kept[unit] && !listing->machine->aborted(); i++) {
            print_record(listing, unit, &listing->of->capture.units[unit].samples[i]);
        }
    }
}

static const char *op_kind(const struct listing *listing, const struct sample *sample)
{
    if (participant_is_streaming(listing->of, sample)) {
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

static void print_row(const struct listing *listing, enum ibs_unit unit, const struct sample *sample)
{
    char place[SYMBOL_TEXT_SIZE];
    char address[ADDRESS_TEXT_SIZE];
    const char *where = format_place(listing, unit, sample, place);
    if (unit == UNIT_FETCH) {
        uint64_t ctl = sample->fetch.ctl;
        out_printf(listing->out, ROW_FORMAT("%6lu"), where, ctl & FETCH_CTL_COMP ? "fetch" : "aborted",
                   format_address(ctl & FETCH_CTL_PHY_ADDR_VALID, sample->fetch.phys_addr, address),
                   fetch_status_valid(&listing->of->ibs, &sample->fetch) ? field_get(ctl, FETCH_CTL_LAT) : 0, "-");
        return;
    }
    const struct op_regs *op = &sample->op;
    uint64_t level = level_word(&listing->of->ibs, op);
    bool memory = level != LEVEL_WORD_NONE;
    out_printf(listing->out, ROW_FORMAT("%6lu"), where, op_kind(listing, sample),
               format_address(memory && (op->data3 & OP_DATA3_LIN_ADDR_VALID), op->lin_addr, address),
               field_get(op->data, OP_DATA_TAG_TO_RET), memory ? level_name(level) : "-");
}

static enum interest interest_of(const struct listing *listing, enum ibs_unit unit, const struct sample *sample)
{
    if (!workload_holds(&listing->of->run, sample_address(&listing->of->ibs, unit, sample))) {
        return INTEREST_FOREIGN;
    }
    if (unit == UNIT_FETCH || !(sample->op.data3 & (OP_DATA3_LD_OP | OP_DATA3_ST_OP))) {
        return INTEREST_WORKLOAD;
    }
    bool telling = participant_is_streaming(listing->of, sample) || op_source_valid(&listing->of->ibs, &sample->op);
    return telling ? INTEREST_HIGHEST : INTEREST_MEMORY;
}

static void print_some_of(const struct listing *listing, enum ibs_unit unit, size_t full, size_t rows)
{
    const struct sample_buffer *buffer = &listing->of->capture.units[unit];
    size_t shown = 0;
    for (int interest = INTEREST_HIGHEST; interest >= INTEREST_FOREIGN; interest--) {
        for (size_t i = 0; i < listing->of->kept[unit] && shown < full + rows; i++) {
            const struct sample *sample = &buffer->samples[i];
            if ((int)interest_of(listing, unit, sample) != interest) {
                continue;
            }
            if (shown == full) {
                out_printf(listing->out, ROW_FORMAT("%6s"), "where", "kind", unit == UNIT_OP ? "address" : "physical",
                           "cycles", "level");
            }
            (shown++ < full ? print_record : print_row)(listing, unit, sample);
        }
    }
}

void listing_print_some(const struct listing *listing, size_t full, size_t rows)
{
    for (enum ibs_unit unit = 0; unit < UNIT_COUNT; unit++) {
        print_some_of(listing, unit, full, rows);
    }
}
