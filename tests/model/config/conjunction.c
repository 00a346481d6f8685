#include "tests/model/config/conjunction.h"

#include "lib/base/out.h"
#include "lib/base/random.h"

#define CONTEXTS_DRAWN 2

/* Sets of kinds */
#define STORE_KINDS  (BIT(IS_PLAIN_STORE) | BIT(IS_STREAMING_STORE))
#define MOVE_KINDS   (BIT(IS_LOAD) | STORE_KINDS)
#define SIZED_KINDS  (MOVE_KINDS | BIT(IS_UPDATE) | BIT(IS_LOCKED))
#define MEMORY_KINDS (SIZED_KINDS | BIT(IS_PREFETCH))
#define FREE_KINDS   (MOVE_KINDS | BIT(IS_UPDATE)) /* a locked op keeps to aligned write-back memory */
#define TAKEN_KINDS  (BIT(IS_TAKEN) | BIT(IS_JUMP) | BIT(IS_CALL) | BIT(IS_RETURN))
#define BRANCH_KINDS (TAKEN_KINDS | BIT(IS_NOT_TAKEN) | BIT(IS_FUSED))
#define OP_KINDS     (MEMORY_KINDS | BRANCH_KINDS | BIT(IS_REGISTER_OP))
#define LONE_KINDS   (OP_KINDS & ~BIT(IS_FUSED)) /* of one instruction */
#define ALL_KINDS    (OP_KINDS | BIT(IS_FETCH))

/* The address bits that every part has, above those that only move an address within its instruction or block. */
#define CODE_BITS     BITS(46, 12)
#define LINEAR_BITS   BITS(46, 0)
#define PHYSICAL_BITS BITS(39, 0)

#define WIDTH_TOP_BIT BIT(25) /* a lower one might give 0, which means no information */

static const struct kind {
    enum condition condition;
    uint64_t caps;
    const char *text;
} kinds[] = {
    {IS_LOAD, 0, "a load"},
    {IS_PLAIN_STORE, 0, "a plain store"},
    {IS_STREAMING_STORE, 0, "a streaming store"},
    {IS_PREFETCH, 0, "a prefetch"},
    {IS_UPDATE, 0, "a read-modify-write"},
    {IS_LOCKED, 0, "a locked op"},
    {IS_TAKEN, 0, "a conditional branch that is taken"},
    {IS_NOT_TAKEN, 0, "a conditional branch that is not taken"},
    {IS_JUMP, 0, "a jump"},
    {IS_CALL, 0, "a call"},
    {IS_RETURN, 0, "a return"},
    {IS_FUSED, CAP_FUSED_BRANCH, "a fused pair"},
    {IS_REGISTER_OP, 0, "a register op"},
    {IS_FETCH, CAP_FETCH, "a fetch"},
};

/* Two contexts of one aspect are never drawn together. Any two of different aspects can occur together. */
enum aspect {
    BEFORE,
    CODE_PLACE,
    CODE_HALF,
    DIRECTION,
    SHAPE,
    PAGE,
    MEMORY_TYPE,
    DATA_HALF,
    SETTING
};

static const struct context {
    enum condition condition;
    enum aspect aspect;
    uint64_t kinds, caps;
    const char *text;
} contexts[] = {
    {AFTER_LOAD, BEFORE, LONE_KINDS, 0, "just after a load"},
    {AFTER_PLAIN_STORE, BEFORE, LONE_KINDS, 0, "just after a plain store"},
    {AFTER_STREAMING_STORE, BEFORE, LONE_KINDS, 0, "just after a streaming store"},
    {AFTER_PREFETCH, BEFORE, LONE_KINDS, 0, "just after a prefetch"},
    {AFTER_LOCKED, BEFORE, LONE_KINDS, 0, "just after a locked op"},
    {AFTER_TAKEN_BRANCH, BEFORE, LONE_KINDS, 0, "just after a taken branch"},
    {CODE_ODD, CODE_PLACE, OP_KINDS, 0, "at an odd address"},
    {CODE_ALIGNED, CODE_PLACE, OP_KINDS, 0, "at a multiple of 16"},
    {CODE_CROSSES_LINE, CODE_PLACE, OP_KINDS & ~BIT(IS_RETURN), 0, "whose bytes cross a line"},
    {CODE_LOW, CODE_HALF, ALL_KINDS, 0, "in low-half code"},
    {CODE_HIGH, CODE_HALF, ALL_KINDS, 0, "in high-half code"},
    {GOES_BACKWARD, DIRECTION, TAKEN_KINDS | BIT(IS_FUSED), 0, "that goes backward"},
    {DATA_MISALIGNED, SHAPE, FREE_KINDS, 0, "whose data is misaligned"},
    {DATA_CROSSES_LINE, SHAPE, FREE_KINDS, 0, "whose data crosses a line"},
    {DATA_CROSSES_PAGE, SHAPE, FREE_KINDS, 0, "whose data crosses a 4K boundary"},
    {DATA_NARROW, SHAPE, SIZED_KINDS & ~BIT(IS_STREAMING_STORE), 0, "of 1 or 2 bytes"},
    {DATA_WIDE, SHAPE, MOVE_KINDS, 0, "of 16 bytes or more"},
    {DATA_IN_4K, PAGE, MEMORY_KINDS, 0, "with data in a 4K page"},
    {DATA_IN_2M, PAGE, MEMORY_KINDS, 0, "with data in a 2M page"},
    {DATA_IN_1G, PAGE, MEMORY_KINDS, 0, "with data in a 1G page"},
    {DATA_WC, MEMORY_TYPE, FREE_KINDS, 0, "with data in WC memory"},
    {DATA_UC, MEMORY_TYPE, FREE_KINDS, 0, "with data in UC memory"},
    {DATA_LOW, DATA_HALF, MEMORY_KINDS, 0, "with data in the low half"},
    {DATA_HIGH, DATA_HALF, MEMORY_KINDS, 0, "with data in the high half"},
    {COUNTS_CYCLES, SETTING, OP_KINDS, 0, "while cycles are counted"},
    {BOTH_UNITS_RUN, SETTING, ALL_KINDS, CAP_FETCH, "while both units run"},
    {BIT63_FILTER_ON, SETTING, ALL_KINDS, CAP_BIT63, "under the bit-63 filter"},
    {STRMST_FILTER_ON, SETTING, BIT(IS_STREAMING_STORE), CAP_STREAMING, "under the streaming-store filter"},
};

/* One bit of the field is drawn. With it inverted, no core could have given the record. */
static const struct damage {
    enum ibs_register reg;
    uint64_t bits, kinds, caps;
    const char *text;
} damages[] = {
    {OP_RIP, CODE_BITS, OP_KINDS, 0, "OP_RIP"},
    {DC_LINEAR, LINEAR_BITS, MEMORY_KINDS, 0, "DC_LINAD"},
    {DC_PHYSICAL, PHYSICAL_BITS, MEMORY_KINDS, 0, "DC_PHYSAD"},
    {OP_DATA3, DATA3_LOAD, STORE_KINDS | BIT(IS_REGISTER_OP), 0, "LdOp"},
    {OP_DATA3, DATA3_STORE, BIT(IS_LOAD) | BIT(IS_PREFETCH) | BIT(IS_REGISTER_OP), 0, "StOp"},
    {OP_DATA3, WIDTH_TOP_BIT, MOVE_KINDS, CAP_FUSED_BRANCH, "OpMemWidth"}, /* the field came with that capability */
    {OP_DATA3, DATA3_LOCKED, FREE_KINDS, 0, "DcLockedOp"},
    {OP_DATA2, DATA2_STREAMING, STORE_KINDS, CAP_STREAMING, "StrmSt"},
    {OP_DATA, DATA_BRANCH, MEMORY_KINDS | BIT(IS_REGISTER_OP), 0, "BrnRet"},
    {OP_DATA, DATA_TAKEN, BRANCH_KINDS & ~BIT(IS_FUSED), 0, "OpBrnTaken"},
    {OP_DATA, DATA_RETURN, BRANCH_KINDS, 0, "OpReturn"},
    {BRANCH_TARGET, LINEAR_BITS, BRANCH_KINDS, CAP_BRANCH_TARGET, "BR_TARGET"},
    {FETCH_LINEAR, CODE_BITS, BIT(IS_FETCH), 0, "FETCH_LINAD"},
    {FETCH_PHYSICAL, PHYSICAL_BITS, BIT(IS_FETCH), 0, "FETCH_PHYSAD"},
};

#define DRAW(table, state) (&(table)[random_below(state, COUNT_OF(table))])

static bool suits(uint64_t allowed_kinds, uint64_t needed_caps, const struct kind *kind, uint64_t caps)
{
    return (allowed_kinds & BIT(kind->condition)) && (caps & needed_caps) == needed_caps;
}

static void draw_contexts(struct conjunction *conjunction, const struct kind *kind, uint64_t caps, uint64_t *state)
{
    uint64_t aspects = 0;
    for (unsigned drawn = 0; drawn < CONTEXTS_DRAWN;) {
        const struct context *context = DRAW(contexts, state);
        if (!suits(context->kinds, context->caps, kind, caps) || (aspects & BIT(context->aspect)))
            continue;
        aspects |= BIT(context->aspect);
        conjunction->conditions |= BIT(context->condition);
        text_append(conjunction->text, sizeof conjunction->text, ", %s", context->text);
        drawn++;
    }
}

static void draw_damage(struct conjunction *conjunction, const struct kind *kind, uint64_t caps, uint64_t *state)
{
    bool strmst_is_open = conjunction->conditions & (BIT(DATA_WC) | BIT(DATA_UC));
    const struct damage *damage;
    do
        damage = DRAW(damages, state);
    while (!suits(damage->kinds, damage->caps, kind, caps) || (damage->reg == OP_DATA2 && strmst_is_open));
    uint64_t last = field_get(damage->bits, damage->bits);
    uint64_t bit = (uint64_t)__builtin_ctzll(damage->bits) + random_below(state, (uint64_t)__builtin_ctzll(last + 1));
    conjunction->reg = damage->reg;
    conjunction->bits = BIT(bit);
    text_append(conjunction->text, sizeof conjunction->text, ", has %s wrong (bit %lu of its register)", damage->text,
                bit);
}

void conjunction_draw(struct conjunction *conjunction, uint64_t seed, uint64_t caps)
{
    const struct kind *kind;
    do
        kind = DRAW(kinds, &seed);
    while ((caps & kind->caps) != kind->caps);
    conjunction->conditions = BIT(kind->condition);
    text_format(conjunction->text, sizeof conjunction->text, "%s", kind->text);
    draw_contexts(conjunction, kind, caps, &seed);
    draw_damage(conjunction, kind, caps, &seed);
}
