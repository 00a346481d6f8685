#include "lib/commands/exercise/shrink.h"

#include "lib/ibs/filter.h"

/* A candidate holds once it has had so many times the records that brought one wrong record before. */
#define PATIENCE      8U
#define RECORDS_LEAST (UINT64_C(4) * ROUND_RECORDS)

struct test shrinker_test(const struct shrinker *shrinker)
{
    const struct symptoms *symptoms = &shrinker->symptoms;
    uint64_t wrong = shrinker->symptom < FIELD_COUNT ? symptoms->fields[shrinker->symptom].wrong : PATIENCE;
    uint64_t records = max_u64(PATIENCE * symptoms->records / max_u64(wrong, 1), RECORDS_LEAST);
    return (struct test){&shrinker->best, min_u64(records, PROGRAM_RECORDS_MAX), .wanted = BIT(shrinker->symptom)};
}

/* If the candidate fails too, it becomes the best. */
static bool try_candidate(struct shrinker *shrinker)
{
    struct workers *workers = shrinker->workers;
    struct cpu_set cpus = {0};
    struct test test = shrinker_test(shrinker);
    test.listing = &shrinker->candidate;
    cpu_set_add(&cpus, shrinker->cpu);
    if (workers->run->machine->aborted()) {
        return false;
    }
    cpus = workers_retry(workers, &cpus, &test);
    if (!cpu_set_has(&cpus, shrinker->cpu)) {
        return false;
    }
    shrinker->symptoms = workers->by_cpu[shrinker->cpu]->retried;
    shrinker->best = shrinker->candidate;
    listing_finish(&shrinker->best);
    return true;
}

static bool try_keeping(struct shrinker *shrinker, piece_set kept)
{
    listing_cut(&shrinker->whole, kept, &shrinker->candidate);
    bool fails = try_candidate(shrinker);
    shrinker->kept = fails ? kept : shrinker->kept;
    return fails;
}

/* Most failures need no more than the instruction that showed them, and the one that ran before it. */
static void try_neighbourhood(struct shrinker *shrinker)
{
    const struct listing *whole = &shrinker->whole;
    const struct insn *insn = program_insn_at(&whole->program, symptom_offset(&shrinker->symptoms, shrinker->symptom));
    if (!insn) {
        return;
    }
    piece_set near = 0;
    for (unsigned i = 0; i < whole->program.insn_count; i++) {
        const struct insn *other = &whole->insns[i];
        bool leads_there = other + 1 == insn || ((other->flags & INSN_BRANCH) && other->target == insn->offset);
        near |= bits_if(other == insn || leads_there, BIT(whole->sources[i].piece));
    }
    try_keeping(shrinker, shrinker->kept & near);
}

static unsigned piece_count(piece_set pieces)
{
    unsigned count = 0;
    for (; pieces; pieces &= pieces - 1) {
        count++;
    }
    return count;
}

/* Tries to do without each `size` pieces in turn. Returns whether any went. */
static bool try_groups(struct shrinker *shrinker, unsigned size)
{
    bool shrunk = false;
    for (piece_set rest = shrinker->kept; rest;) {
        piece_set group = rest;
        for (unsigned i = 0; i < size && rest; i++) {
            rest &= rest - 1;
        }
        shrunk |= try_keeping(shrinker, shrinker->kept & ~(group ^ rest));
    }
    return shrunk;
}

static void try_event(struct shrinker *shrinker, struct ibs_event event)
{
    shrinker->candidate = shrinker->best;
    shrinker->candidate.events[event.unit] = event;
    listing_finish(&shrinker->candidate);
    try_candidate(shrinker);
}

static void try_plainer_events(struct shrinker *shrinker)
{
    const struct ibs_event *events = shrinker->best.events;
    for (enum ibs_unit unit = 0; unit < UNIT_COUNT; unit++) {
        if (events[UNIT_OP].period && events[UNIT_FETCH].period) {
            try_event(shrinker, (struct ibs_event){.unit = unit});
        }
        if (event_is_filtered(&events[unit])) {
            try_event(shrinker, event_without_filters(events[unit]));
        }
    }
}

void shrink(struct shrinker *shrinker)
{
    shrinker->whole = shrinker->best;
    listing_finish(&shrinker->whole);
    shrinker->kept = listing_pieces(&shrinker->whole);
    try_neighbourhood(shrinker);
    for (unsigned size = piece_count(shrinker->kept) / 2; size > 1; size /= 2) {
        try_groups(shrinker, size);
        size = (unsigned)min_u64(size, piece_count(shrinker->kept));
    }
    /* What one piece needed may have gone with another. */
    while (try_groups(shrinker, 1) && piece_count(shrinker->kept) > 1) {
    }
    try_plainer_events(shrinker);
}
