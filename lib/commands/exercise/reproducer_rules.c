#include "lib/commands/exercise/reproducer_rules.h"

#include "lib/board/page_tables.h"

#define UPPER_HALF BITS(63, 47)

/* Each of these returns the rule that is broken, or NULL. */

static const char *window_fault(const struct window *window, bool is_first)
{
    uint64_t half = window->linear & UPPER_HALF;
    if (half != UPPER_HALF && (half || window->linear < WINDOW_FLOOR)) {
        return "a window must be canonical with four levels, and lie above 2^45";
    }
    if ((window->linear & ADDRESS_IN_CHUNK) + window->bytes > ADDRESS_IN_CHUNK + 1) {
        return "a window must not cross a multiple of 256 KiB";
    }
    if (window->type != MEMORY_WB && (is_first || window->reach != REACH_OWN_NODE)) {
        return "the first data window, and any on another node, must be WB";
    }
    return window->pages == PAGES_1G && !is_first ? "only the first data window may have 1G pages" : NULL;
}

static const char *layout_fault(const struct listing *listing)
{
    const struct window *code = &listing->code_window;
    const struct window *alias = &listing->windows[CODE_ALIAS];
    const char *fault = window_fault(code, false);
    uint64_t entries = BIT(field_get(code->linear, ADDRESS_ENTRY));
    uint64_t chunks = BIT(field_get(code->linear, ADDRESS_CHUNK));
    for (const struct window *window = listing->windows; window <= alias && !fault; window++) {
        uint64_t entry = BIT(field_get(window->linear, ADDRESS_ENTRY));
        uint64_t chunk = BIT(field_get(window->linear, ADDRESS_CHUNK));
        if ((entries & entry) || (window != alias && ((chunks & chunk) || window->linear % PAGE_BYTES))) {
            return "data windows must begin on a page, and differ from the rest in bits 41:39 and in bits 20:18";
        }
        entries |= entry;
        chunks |= chunk;
        fault = window_fault(window, window == listing->windows);
    }
    if (code->type != MEMORY_WB || alias->type != MEMORY_WB || code->reach != REACH_OWN_NODE ||
        alias->reach != REACH_OWN_NODE || ((code->linear ^ alias->linear) & ADDRESS_PLACE)) {
        return "the code and the last data window must be WB, on the own node, and alike in bits 20:0";
    }
    return fault;
}

static const char *insn_fault(const struct listing *listing, const struct insn *insn)
{
    const struct window *window = &listing->windows[insn->window];
    unsigned width = insn->width_bytes;
    bool accesses = insn->address_rule != ADDRESS_UNKNOWN || (insn->flags & (INSN_LOAD | INSN_STORE | INSN_PREFETCH));
    if (accesses && (!width || (width & (width - 1)))) {
        return "has an access whose width is no power of 2";
    }
    if (insn->address_rule == ADDRESS_FIXED && insn->displacement + width > window->bytes) {
        return "has an access that ends outside its window";
    }
    if ((insn->flags & INSN_LOCKED) && (insn->address_rule != ADDRESS_FIXED || window->type != MEMORY_WB ||
                                        ((window->linear + insn->displacement) & (width - 1)))) {
        return "is locked, and so must be aligned and in WB memory";
    }
    bool lands = insn->target == TARGET_UNKNOWN || program_insn_at(&listing->program, insn->target);
    return lands ? NULL : "has a target at which no instruction begins";
}

bool reproducer_keeps_rules(const struct listing *listing, struct outcome *outcome)
{
    const char *fault = layout_fault(listing);
    if (fault) {
        return outcome_set(outcome, VERDICT_ERROR, "%s", fault);
    }
    const struct insn *last = &listing->insns[listing->program.insn_count - 1];
    for (const struct insn *insn = listing->insns; insn <= last; insn++) {
        fault = insn_fault(listing, insn);
        if (fault) {
            return outcome_set(outcome, VERDICT_ERROR, "the instruction at 0x%03x %s", insn->offset, fault);
        }
    }
    return (last->flags & INSN_RETURN) || outcome_set(outcome, VERDICT_ERROR, "the last instruction must be a return");
}
