#include "lib/checks/crossings.h"

#include "lib/base/random.h"
#include "lib/base/text.h"
#include "lib/board/page_tables.h"
#include "lib/checks/expect.h"

/* On a real core a crossing takes hundreds of cycles, so the usual period would take long. */
#define CROSSING_PERIOD 512U

/* Most instructions of these kernels are marked. This leaves room for a filter, and for tags that are lost. */
#define PERIODS_PER_RECORD 4U
#define FETCH_RECORDS      12U

/* Data, a page for the kernel's own use, and the frame or the stack that follows that. */
#define CROSSING_BYTES (4 * PAGE_BYTES)
#define OWN_PAGE       PAGE_BYTES

#define COUNT_PERIOD 4096U
#define COUNT_CALLS  256U

#define SAME_RECORDS RATIO(87, 115, 83, 118)
#define SAME_NMIS    RATIO(90, 110, 85, 115)

static bool has_timer(enum kernel program)
{
    return program == KERNEL_modes_timer || program == KERNEL_modes_shadows;
}

static bool is_for_ring_3(enum kernel program)
{
    return program == KERNEL_modes_syscalls || program == KERNEL_modes_faults || program == KERNEL_modes_timer ||
           program == KERNEL_modes_compat;
}

static volatile uint64_t *interrupt_count(const struct check *check)
{
    return (volatile uint64_t *)(check->current.data + OWN_PAGE);
}

/* Like prepare(), but it knows the ring, the windows and the arguments that each of these kernels needs. */
static bool prepare_crossing(struct check *check, struct sampling *sampling)
{
    struct current *current = &check->current;
    enum kernel program = sampling->program;
    sampling->ring = is_for_ring_3(program) ? USER_RING : sampling->ring;
    sampling->code_half = program == KERNEL_modes_compat ? HALF_BELOW_4G : sampling->code_half;
    sampling->footprint = CROSSING_BYTES;
    if (!prepare(check, *sampling)) {
        return false;
    }
    if (program == KERNEL_modes_faults || program == KERNEL_modes_remap) {
        current->call.stride = check->sampler->cpu->page_entry(current->job.data[0].linear + OWN_PAGE);
    }
    if (program == KERNEL_modes_remap) {
        current->job.data[1] = current->job.data[0];
        current->job.data[1].physical += PAGE_BYTES;
    }
    if (has_timer(program)) {
        *interrupt_count(check) = 0;
    }
    return true;
}

/*
 * Microcode may outnumber the marked ops many times over. It takes tags but does not count as work, so a fixed amount
 * of work still brings the records.
 */
struct batch sample_crossing(struct check *check, struct sampling sampling, unsigned records)
{
    sampling.event.period = units[sampling.event.unit].samples_ops ? CROSSING_PERIOD : 0;
    sampling.records = records;
    sampling.periods = sampling.periods ? sampling.periods : records * PERIODS_PER_RECORD;
    struct batch batch = prepare_crossing(check, &sampling) ? sample_prepared(check, sampling) : (struct batch){0};
    if (batch.ran && !batch.count && check->info->kind != KIND_OBSERVATION) {
        char expected[SENTENCE_SIZE];
        char event[EVENT_TEXT_SIZE];
        text_format(expected, sizeof expected, "records of %s in ring %u (%s)", batch.program->name, sampling.ring,
                    event_format(&batch.event, event));
        check_dead(check, FIELD_NONE, expected, "none among %lu records, in %lu instructions", batch.records,
                   batch.ops);
    }
    if (batch.ran && has_timer(sampling.program) && sampling.label) {
        check_figure(check, *interrupt_count(check), "%s", sampling.label);
        check->missing = *interrupt_count(check) ? check->missing : "an interrupt of the program";
    }
    return batch;
}

void sample_crossing_in_both_units(struct check *check, struct sampling sampling, unsigned records)
{
    sample_crossing(check, sampling, records);
    if (check_has(check, CAP_FETCH_SAM)) {
        sampling.event.unit = UNIT_FETCH;
        sampling.label = NULL;
        sample_crossing(check, sampling, FETCH_RECORDS);
    }
}

struct turns {
    struct check *check;
    const struct program *plain; /* it runs where the image has it */
    uint64_t random;
    bool crosses;
};

/* Each turn counts as one period, so that the plain code is the same with crossings and without. */
static uint64_t take_turn(const struct cpu_ops *cpu, void *context, uint64_t ops)
{
    struct turns *turns = context;
    const struct program *plain = turns->plain;
    ops = COUNT_PERIOD / 2 + random_next(&turns->random) % (COUNT_PERIOD / 2);
    cpu->call(&(struct call){(uintptr_t)plain->entry, .iterations = ops / plain->ops_per_iteration});
    work_for(turns->check, turns->crosses);
    return COUNT_PERIOD;
}

static bool is_of_plain_code(void *turns, const struct record *record)
{
    const struct program *plain = ((const struct turns *)turns)->plain;
    return record->origin == ORIGIN_PROBE && record->sample->op.rip - (uintptr_t)plain->entry < plain->code_bytes;
}

static struct batch sample_in_turns(struct check *check, enum kernel program, uint64_t seed)
{
    struct turns turns = {check, check->suite->run->machine->kernels[KERNEL_check_adds], seed,
                          program != KERNEL_check_adds};
    struct sampling sampling = {program, .event.period = COUNT_PERIOD, .counted = COUNT_ALL,
                                .observer = {is_of_plain_code, &turns}, .periods = COUNT_CALLS};
    if (!prepare_crossing(check, &sampling)) {
        return (struct batch){0};
    }
    check->current.request.work = (struct work){take_turn, &turns};
    return sample_prepared(check, sampling);
}

/*
 * Nobody says how many ops a crossing takes, so only the records of plain code are counted. It runs in calls of less
 * than a period, first alone, and then with one iteration of a crossing kernel after each call.
 */
void expect_crossings_keep_count(struct check *check)
{
    static const enum kernel programs[] = {KERNEL_modes_syscalls, KERNEL_modes_faults, KERNEL_modes_shadows,
                                           KERNEL_modes_compat};
    uint64_t seed = random_next(&check->sampler->random);
    struct batch alone = sample_in_turns(check, KERNEL_check_adds, seed);
    size_t count = COUNT_OF(programs) - cpu_has_erratum(&check->sampler->ibs, ERRATUM_717); /* it spoils the last */
    for (size_t i = 0; alone.ran && i < count; i++) {
        struct batch batch = sample_in_turns(check, programs[i], seed);
        if (!batch.ran) {
            return;
        }
        char what[SENTENCE_SIZE];
        check_counts(check, batch.count, alone.count, "%s", batch.program->name);
        text_format(what, sizeof what, "records of plain code, beside %s and alone", batch.program->name);
        expect_ratio(check, batch.count, alone.count, SAME_RECORDS, what);
        text_format(what, sizeof what, "NMIs per record, with %s and without", batch.program->name);
        expect_ratio(check, batch.nmis * alone.records, alone.nmis * batch.records, SAME_NMIS, what);
    }
}
