#include "tests/unit/support/generated.h"

#include "lib/base/random.h"

const struct repertoire *full_repertoire(uint32_t isa)
{
    static struct repertoire repertoire;
    repertoire_init(&repertoire, &(struct ibs_cpu){.generation = GENERATION_ZEN6, .caps = CAPS_KNOWN}, isa);
    return &repertoire;
}

void next_listing(const struct repertoire *repertoire, uint64_t *state, struct listing *listing)
{
    static struct listing whole;
    bool cut = random_below(state, 3) == 0;
    generate(repertoire, 1, random_next(state), cut ? &whole : listing);
    if (cut) {
        piece_set kept = random_next(state);
        listing_cut(&whole, listing_pieces(&whole) & kept & (kept % 2 ? kept : random_next(state)), listing);
    }
}
