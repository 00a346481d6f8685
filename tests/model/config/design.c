#include "tests/model/config/design.h"

#include "lib/base/out.h"
#include "lib/base/random.h"

#define AT(member) offsetof(struct design, member)
#define MILLION    UINT64_C(1000000)

#define ZEN4_LOOP_BUFFER 144
#define FETCH_BLOCK_STEP 32

struct figure {
    const char *key;
    size_t offset;
    uint64_t most;              /* that an option may give */
    uint64_t plain, old, zen;   /* with core=plain, and by default before Zen and on it */
    uint64_t first, last, step; /* what core=SEED draws from; with no step it keeps the default */
    bool needs_zen;             /* to be drawn */
};

/* clang-format off */
static const struct figure figures[] = {
    {"fusion",        AT(fusion),               FUSES_ARITHMETIC, 0, FUSES_COMPARES, FUSES_ARITHMETIC, 0, 0, 0, false},
    {"fused",         AT(fused_percent),        PERCENT,   100, 100, 100,   50, 100, 10,      false},
    {"split",         AT(splits),               SPLIT_ALL, 0,   0,   SPLIT_UPDATE | SPLIT_CALL, 0, SPLIT_ALL, 1, false},
    {"microcode",     AT(microcode_ops),        15,        1,   1,   3,     2,  8,   1,       false},
    {"share",         AT(most_share),           16,        1,   1,   2,     2,  6,   1,       false},
    {"wrong_path",    AT(wrong_path_ops),       200,       0,   0,   12,    0,  60,  1,       false},
    {"ipc",           AT(ipc),                  8,         1,   1,   1,     1,  4,   1,       false},
    {"skid",          AT(skid_instructions),    700,       0,   0,   60,    0,  400, 1,       false},
    {"block",         AT(block_bytes),          64,        0,   0,   64,    32, 64,  FETCH_BLOCK_STEP, false},
    {"drops",         AT(drop_percent),         90,        0,   0,   10,    0,  30,  1,       false},
    {"aborts",        AT(abort_percent),        PERCENT,   0,   9,   1,     0,  10,  1,       false},
    {"loop_buffer",   AT(loop_buffer_ops),      LARGEST_LOOP_BUFFER, 0, 0, 0, 0, ZEN4_LOOP_BUFFER, ZEN4_LOOP_BUFFER / 2, true},
    {"instant",       AT(instant_percent),      PERCENT,   0,   0,   25,    0,  100, 5,       true},
    {"untranslated",  AT(untranslated_percent), PERCENT,   0,   0,   2,     0,  20,  1,       true},
    {"coalesced",     AT(coalesced_percent),    PERCENT,   0,   0,   50,    0,  100, 50,      true},
    {"shared_misses", AT(shared_miss_percent),  PERCENT,   0,   6,   50,    5,  90,  5,       false},
    {"penalty",       AT(penalty_percent),      PERCENT,   100, 100, 90,    50, 100, 5,       false},
    {"junk",          AT(junk_percent),         PERCENT,   0,   0,   25,    0,  100, 25,      false},
    {"smi",           AT(smi_gap_instructions), UINT64_MAX, 0,  0,   50 * MILLION, 10 * MILLION, 200 * MILLION, MILLION, false},
    {"errata",        AT(errata_odds),          UINT64_MAX, 0,  500, 500,   100, 2000, 100,   false},
    {"odd",           AT(odd_odds),             UINT64_MAX, 0,  MILLION, MILLION, 0, 0, 0,    false},
};
/* clang-format on */

static uint64_t *place_of(struct design *design, const struct figure *figure)
{
    return (uint64_t *)((char *)design + figure->offset);
}

static void take_base(struct design_request *request, struct span value, struct outcome *outcome)
{
    request->base = span_is(value, "plain") ? DESIGN_PLAIN : DESIGN_DRAWN;
    if (request->base == DESIGN_DRAWN && !span_number(value, &request->seed))
        outcome_set(outcome, VERDICT_ERROR, "core is a seed or 'plain', not '%.*s'", SPAN_ARGS(value));
}

bool design_take_option(struct design *design, struct design_request *request, struct choice *key, struct span value,
                        struct outcome *outcome)
{
    if (choice_offer(key, "core")) {
        take_base(request, value, outcome);
        return true;
    }
    for (unsigned i = 0; i < COUNT_OF(figures); i++) {
        const struct figure *figure = &figures[i];
        if (!choice_offer(key, figure->key))
            continue;
        request->given |= 1U << i;
        uint64_t least = figure->plain == 1; /* a count of ops, or a factor */
        if (span_number_in(value, figure->key, least, figure->most, place_of(design, figure), outcome) &&
            design->block_bytes % FETCH_BLOCK_STEP)
            outcome_set(outcome, VERDICT_ERROR, "block is 0, 32 or 64, not '%.*s'", SPAN_ARGS(value));
        return true;
    }
    return false;
}

static uint64_t usual_value(const struct figure *figure, unsigned zen)
{
    if (!zen || (figure->offset == AT(fusion) && zen < 3))
        return figure->old;
    if (figure->offset == AT(splits))
        return figure->zen | bits_if(zen == 1, SPLIT_32_BYTES) | bits_if(zen == 4, SPLIT_64_BYTES);
    return figure->offset == AT(loop_buffer_ops) && zen == 4 ? ZEN4_LOOP_BUFFER : figure->zen;
}

void design_complete(struct design *design, const struct design_request *request, unsigned zen)
{
    uint64_t state = request->seed;
    for (unsigned i = 0; i < COUNT_OF(figures); i++) {
        const struct figure *figure = &figures[i];
        uint64_t chance = random_next(&state); /* always, so that giving one figure moves no other */
        uint64_t value = request->base == DESIGN_PLAIN ? figure->plain : usual_value(figure, zen);
        if (request->base == DESIGN_DRAWN && figure->step && (zen || !figure->needs_zen))
            value = figure->first + chance % ((figure->last - figure->first) / figure->step + 1) * figure->step;
        if (!(request->given & 1U << i))
            *place_of(design, figure) = value;
    }
}

void design_describe(const struct design *design, char *text, size_t size)
{
    struct design copy = *design;
    text[0] = '\0';
    for (unsigned i = 0; i < COUNT_OF(figures); i++)
        text_append(text, size, "%s%s=%lu", i ? " " : "", figures[i].key, *place_of(&copy, &figures[i]));
}
