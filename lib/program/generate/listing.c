#include "lib/base/text.h"
#include "lib/program/generate/encode.h"

void listing_finish(struct listing *listing)
{
    struct program *program = &listing->program;
    program->name = "generated";
    program->entry = (program_entry *)(uintptr_t)listing->code;
    program->insns = listing->insns;
    listing->code_window.bytes = program->code_bytes;
    listing->code_window.use = WINDOW_CODE;

    /* The last conditional branch closes the loop. */
    const struct insn *last = listing->insns + program->insn_count - 1;
    while (last > listing->insns && !(last->flags & INSN_CONDITIONAL)) {
        last--;
    }
    program->ops_per_iteration = 1;
    for (const struct insn *insn = listing->insns; insn < last; insn++) {
        program->ops_per_iteration += insn->offset >= last->target && !(insn->flags & INSN_UNREACHED);
    }
}

piece_set listing_pieces(const struct listing *listing)
{
    piece_set pieces = 0;
    for (unsigned i = 0; i < listing->program.insn_count; i++) {
        pieces |= BIT(listing->sources[i].piece);
    }
    return pieces & (BITS(PIECES_MAX - 1, PIECE_BODY) | BIT(PIECE_STATE));
}

unsigned listing_length(const struct listing *listing)
{
    unsigned length = 0;
    for (unsigned i = 0; i < listing->program.insn_count; i++) {
        unsigned piece = listing->sources[i].piece;
        length += piece != PIECE_LOOP && piece != PIECE_PADDING && !(listing->insns[i].flags & INSN_UNREACHED);
    }
    return length;
}

static bool is_kept(const struct listing *whole, piece_set kept, unsigned index)
{
    return kept & BIT(whole->sources[index].piece);
}

static piece_set with_needs(const struct listing *whole, piece_set kept)
{
    kept |= BIT(PIECE_LOOP);
    for (unsigned i = 0; i < whole->program.insn_count; i++) {
        kept |= is_kept(whole, kept, i) ? whole->sources[i].needs : 0;
    }
    return kept;
}

static bool is_target(const struct listing *whole, piece_set kept, uint32_t offset)
{
    bool found = false;
    for (unsigned i = 0; i < whole->program.insn_count; i++) {
        found |= (whole->insns[i].flags & INSN_BRANCH) && whole->insns[i].target == offset && is_kept(whole, kept, i);
    }
    return found;
}

static void copy_insn(struct builder *builder, const struct listing *whole, unsigned index)
{
    struct listing *cut = builder->listing;
    cut->sources[cut->program.insn_count] = whole->sources[index];
    cut->insns[cut->program.insn_count++] = whole->insns[index];
    cut->program.code_bytes += whole->insns[index].length;
    cut->program.isa |= forms[whole->sources[index].form].isa;
}

/* Never takes more instructions than there were. */
static void bridge(struct builder *builder, uint32_t end)
{
    struct program *program = &builder->listing->program;
    enum form_id form = end - program->code_bytes <= INT8_MAX ? FORM_JMP_SHORT : FORM_JMP;
    aim_branch(builder, emit(builder, form, 0), end);
    while (program->code_bytes < end) {
        emit_nop(builder, (unsigned)min_u64(end - program->code_bytes, INSN_BYTES_MAX))->flags |= INSN_UNREACHED;
    }
}

void listing_cut(const struct listing *whole, piece_set kept, struct listing *cut)
{
    struct builder builder = {.listing = cut, .piece = PIECE_PADDING};
    unsigned count = whole->program.insn_count;
    kept = with_needs(whole, kept);
    *cut = *whole;
    cut->program = (struct program){0};
    cut->has_end_state = whole->has_end_state && (kept & BIT(PIECE_STATE));
    for (unsigned first = 0, end = 1; first < count; first = end++) {
        if (is_kept(whole, kept, first)) {
            copy_insn(&builder, whole, first);
            continue;
        }
        /* The last instruction is the loop's, so a run ends before it. */
        while (!is_kept(whole, kept, end) && !is_target(whole, kept, whole->insns[end].offset)) {
            end++;
        }
        uint32_t bytes = whole->insns[end].offset - whole->insns[first].offset;
        if (bytes <= INSN_BYTES_MAX) {
            emit_nop(&builder, bytes);
        } else if (end - first > round_up(bytes, INSN_BYTES_MAX) / INSN_BYTES_MAX) {
            bridge(&builder, whole->insns[end].offset);
        } else {
            for (unsigned i = first; i < end; i++) {
                emit_nop(&builder, whole->insns[i].length);
            }
        }
    }
    listing_finish(cut);
}
