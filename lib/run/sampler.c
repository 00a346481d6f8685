#include "lib/run/sampler.h"

#include "lib/base/random.h"
#include "lib/base/text.h"
#include "lib/run/odds.h"

#define BATCH_RECORDS_MIN 8U

/* Microcode can far outnumber the ops that are wanted. */
#define SPARE_RECORDS          512U
#define RECORDS_PER_WANTED_MAX 16U

/* Ends any one sampling or confirmation, on a CPU that has become very slow. */
#define SAMPLING_SECONDS (STEP_TIMEOUT_SECONDS / 3)

/* Where a filter passes little, a confirmation ends after this many periods for each record that it may take. */
#define CONFIRM_PERIODS 4U

/* A share that is within its bound after so many times the records that the bound speaks of needs no more. */
#define SHARE_SETTLED_FACTOR 8U

/* Instructions to a count, at the most that a loop of slow accesses runs. */
#define SLOW_OPS_PER_COUNT 2U

/* Addresses have at most 52 bits. It is not documented whether they carry the encryption bit. */
static uint64_t comparable_physical_bits(const struct cpu_ops *cpu)
{
    bool has_leaf = cpu->cpuid(CPUID_EXTENDED_MAX, 0).eax >= CPUID_ENCRYPTION;
    uint64_t position = has_leaf ? field_get(cpu->cpuid(CPUID_ENCRYPTION, 0).ebx, CPUID_ENCRYPTION_EBX_BIT) : 0;
    return PHYSICAL_ADDRESS_BITS & ~bits_if(position, BIT(position));
}

void sampler_enter(struct sampler *sampler, const struct cpu_ops *cpu)
{
    struct oracle *oracle = &sampler->oracle;
    sampler->cpu = cpu;
    if (!oracle->image) {
        oracle->ibs = cpu->ibs;
        oracle->image = &sampler->machine->image;
        oracle->physical_bits = comparable_physical_bits(cpu);
        oracle->guest = cpu->cpuid(CPUID_SIGNATURE, 0).ecx & CPUID_SIGNATURE_ECX_HYPERVISOR;
    }
}

void sampler_forget(struct sampler *sampler)
{
    memset(sampler->fields, 0, sizeof sampler->fields);
}

/* Returns the record to fill in for the report, or NULL if the field has one to show. */
static struct wrong_record *count_wrong(struct sampler *sampler, enum field field, uint64_t count)
{
    struct field_result *result = &sampler->fields[field];
    unsigned one_in = field_rules[field].one_in;
    bool first = !result->wrong || result->state == FIELD_WRONG_ONCE;
    result->wrong += count;
    sampler->touched |= FIELD_BIT(field);
    if (!one_in && result->state != FIELD_FAILS) {
        result->state = FIELD_SUSPECT;
    }
    return first ? &result->shown : NULL;
}

static void tally(struct sampler *sampler, const struct record *record)
{
    const struct oracle *oracle = &sampler->oracle;
    for (field_set rest = record->judged; rest; rest &= rest - 1) {
        sampler->fields[__builtin_ctz(rest)].judged++;
    }
    for (field_set rest = record->wrong; rest; rest &= rest - 1) {
        enum field field = (enum field)__builtin_ctz(rest);
        struct wrong_record *shown = count_wrong(sampler, field, 1);
        if (shown) {
            *shown = (struct wrong_record){
                .mismatch = oracle->mismatches[field],
                .has_sample = true,
                .sample = *record->sample,
                .ibs = oracle->ibs,
                .event = oracle->events[record->unit],
                .origin = record->origin,
                .program = oracle->job->program->name,
                .mnemonic = record->insn ? record->insn->mnemonic : NULL,
                .offset = record->offset,
                .data = record->data ? *record->data : (struct window){0},
            };
        }
    }
}

static void tally_without_record(struct sampler *sampler, const struct job *job, enum field field, uint64_t judged,
                                 uint64_t wrong, struct mismatch mismatch)
{
    sampler->fields[field].judged += judged;
    struct wrong_record *shown = wrong ? count_wrong(sampler, field, wrong) : NULL;
    if (shown) {
        *shown = (struct wrong_record){.mismatch = mismatch, .origin = ORIGIN_UNSAID, .program = job->program->name};
    }
}

void sampler_compare(struct sampler *sampler, const struct job *job, uint64_t expected, uint64_t found)
{
    tally_without_record(sampler, job, FIELD_RESULT, 1, found != expected,
                         (struct mismatch){"the result", NULL, expected, found});
}

void sampler_judge(struct sampler *sampler, const struct request *request, const struct capture *capture,
                   struct yield *yield)
{
    size_t records = 0;
    oracle_begin(&sampler->oracle, request->job, request->plan.events);
    for (enum ibs_unit unit = 0; unit < UNIT_COUNT; unit++) {
        const struct sample_buffer *buffer = &capture->units[unit];
        for (size_t i = 0; i < buffer->count; i++) {
            struct record record = oracle_judge(&sampler->oracle, unit, &buffer->samples[i]);
            tally(sampler, &record);
            yield->accepted[unit] += !request->observe || request->observe(request->observer, &record);
        }
        yield->records[unit] += buffer->count;
        records += buffer->count;
    }
    sampler->records += records;
    yield->nmis += capture->nmis - capture->late;
    yield->empty += capture->empty;
    yield->lost += capture->lost;
    yield->late += capture->late;
    bool excused = cpu_has_erratum(&sampler->oracle.ibs, ERRATUM_1285) && request->plan.events[UNIT_OP].period;
    if (request->plan.delivery == DELIVERY_NMI && !excused) {
        tally_without_record(sampler, request->job, FIELD_NMI, records, capture->lost,
                             (struct mismatch){"a unit set Val, and no NMI came", "an NMI for every record", 0, 0});
    }
}

/* A latency filter may pass nothing but latencies that wrapped, so those are held against all that it was offered. */
static void count_offered(struct sampler *sampler, const struct plan *plan, uint64_t ops)
{
    for (const struct ibs_event *event = plan->events; event < plan->events + UNIT_COUNT; event++) {
        if (event->period && (event->ldlat || event->fetchlat)) {
            sampler->fields[FIELD_LATENCY_FILTER].judged +=
                ops / event->period / (event->cnt_ctl ? 1 : SLOW_OPS_PER_COUNT);
        }
    }
}

/* One start and stop of the units. */
static bool take_batch(struct sampler *sampler, const struct request *request, const size_t sizes[UNIT_COUNT],
                       struct progress *progress, struct yield *yield, struct outcome *outcome)
{
    struct plan plan = request->plan;
    struct capture capture = {0};
    plan.seed = random_next(&sampler->random);
    for (enum ibs_unit unit = 0; unit < UNIT_COUNT; unit++) {
        plan.events[unit].unit = unit;
        capture.units[unit].samples = sampler->batch[unit];
        capture.units[unit].capacity = plan.events[unit].period ? min_u64(sizes[unit], SAMPLER_BATCH_RECORDS) : 0;
    }
    capture.units[UNIT_OP].resume_count = yield->ops ? 0 : request->first_count;
    bool ran = capture_fill(sampler->cpu, &plan, &capture, request->work, progress, outcome);
    sampler_judge(sampler, request, &capture, yield);
    count_offered(sampler, &plan, progress->ops);
    yield->ops += progress->ops;
    progress->spent |= !capture_full(&capture);
    return ran;
}

static uint64_t deadline(const struct sampler *sampler)
{
    return sampler->cpu->ticks() + SAMPLING_SECONDS * sampler->machine->ticks_per_second;
}

/* The fields that have gone wrong since the last confirmation, and now need one. */
static field_set suspects(struct sampler *sampler, struct yield *yield)
{
    field_set found = 0;
    for (field_set rest = sampler->touched; rest; rest &= rest - 1) {
        enum field field = (enum field)__builtin_ctz(rest);
        struct field_result *result = &sampler->fields[field];
        unsigned one_in = field_rules[field].one_in;
        if (!result->wrong || (one_in && (result->wrong == 1 || result->wrong * one_in <= result->judged))) {
            continue;
        }
        if (result->state == FIELD_FAILS || (sampler->failed & FIELD_BIT(field))) {
            result->state = FIELD_FAILS;
            yield->failing |= FIELD_BIT(field);
        } else {
            found |= FIELD_BIT(field);
        }
    }
    sampler->touched = 0;
    return found;
}

/* The state that the fresh records give the field; FIELD_SUSPECT while more of them could change that. */
static enum field_state weigh(const struct sampler *sampler, enum field field, bool last)
{
    const struct field_result *result = &sampler->fields[field];
    uint64_t one_in = field_rules[field].one_in;
    if (!one_in) {
        bool repeats = result->fresh_wrong >= odds_repeats_needed(sampler->records * sampler->cpu_count);
        return repeats ? FIELD_FAILS : last ? FIELD_WRONG_ONCE : FIELD_SUSPECT;
    }
    if (result->fresh_wrong > odds_count_limit(result->fresh_judged, (unsigned)one_in, sampler->cpu_count)) {
        return FIELD_FAILS;
    }
    bool settled =
        result->fresh_judged >= SHARE_SETTLED_FACTOR * one_in && result->fresh_wrong * one_in <= result->fresh_judged;
    return last || settled ? FIELD_HOLDS : FIELD_SUSPECT;
}

struct counts {
    uint64_t judged, wrong;
};

/* Returns the fields that are still open. */
static field_set weigh_all(struct sampler *sampler, field_set open, const struct counts before[FIELD_COUNT], bool last,
                           struct yield *yield)
{
    for (field_set rest = open; rest; rest &= rest - 1) {
        enum field field = (enum field)__builtin_ctz(rest);
        struct field_result *result = &sampler->fields[field];
        result->fresh_judged = (uint32_t)(result->judged - before[field].judged);
        result->fresh_wrong = (uint32_t)(result->wrong - before[field].wrong);
        result->state = weigh(sampler, field, last);
        if (result->state == FIELD_FAILS) {
            sampler->failed |= FIELD_BIT(field);
            yield->failing |= FIELD_BIT(field);
        }
        open &= result->state == FIELD_SUSPECT ? open : ~FIELD_BIT(field);
    }
    return open;
}

static bool confirm_fields(struct sampler *sampler, const struct request *request, field_set open, struct yield *yield,
                           struct outcome *outcome)
{
    struct request again = {request->job, request->plan, request->work, .first_count = request->first_count};
    const struct plan *plan = &request->plan;
    unsigned units = plan->events[UNIT_OP].period && plan->events[UNIT_FETCH].period ? UNIT_COUNT : 1;
    uint64_t ops_max = max_u64(capture_period_ops(plan, UNIT_OP), capture_period_ops(plan, UNIT_FETCH)) *
                       CONFIRM_RECORDS * CONFIRM_PERIODS;
    uint64_t deadline_ticks = deadline(sampler);
    struct counts before[FIELD_COUNT];
    for (size_t field = 0; field < FIELD_COUNT; field++) {
        before[field] = (struct counts){sampler->fields[field].judged, sampler->fields[field].wrong};
    }
    struct yield fresh = {0};
    bool ran = true;
    while (open) {
        uint64_t taken = fresh.records[UNIT_OP] + fresh.records[UNIT_FETCH];
        size_t size = max_u64(min_u64(max_u64(taken, BATCH_RECORDS_MIN), CONFIRM_RECORDS - taken) / units, 1);
        struct progress progress = {.deadline_ticks = deadline_ticks};
        ran = take_batch(sampler, &again, (size_t[]){size, size}, &progress, &fresh, outcome);
        bool last = !ran || !progress.ops || fresh.ops >= ops_max || sampler->cpu->ticks() >= deadline_ticks ||
                    fresh.records[UNIT_OP] + fresh.records[UNIT_FETCH] >= CONFIRM_RECORDS;
        open = weigh_all(sampler, open, before, last, yield);
    }
    return ran;
}

/* Fresh records may show another field wrong, which then gets fresh ones of its own. */
bool sampler_confirm(struct sampler *sampler, const struct request *request, struct yield *yield,
                     struct outcome *outcome)
{
    field_set tried = 0;
    for (field_set open = suspects(sampler, yield); open; open = suspects(sampler, yield) & ~tried) {
        tried |= open;
        if (!confirm_fields(sampler, request, open, yield, outcome)) {
            return false;
        }
    }
    for (field_set rest = tried; rest; rest &= rest - 1) {
        struct field_result *result = &sampler->fields[__builtin_ctz(rest)];
        result->state = result->state == FIELD_SUSPECT ? FIELD_WRONG_ONCE : result->state;
    }
    return true;
}

/* Sized by the yield so far. */
static size_t next_batch_size(const struct request *request, const struct yield *yield, enum ibs_unit unit)
{
    uint64_t wanted = request->wanted[unit];
    if (yield->accepted[unit] >= wanted || yield->records[unit] >= SPARE_RECORDS + wanted * RECORDS_PER_WANTED_MAX) {
        return 0;
    }
    uint64_t records = (wanted - yield->accepted[unit]) * (yield->records[unit] + 1) / (yield->accepted[unit] + 1);
    return max_u64(records, min_u64(wanted, BATCH_RECORDS_MIN));
}

/* Records that are mostly wrong will not bring the wanted ones, however many there are. */
static bool is_hopeless(const struct sampler *sampler, const struct yield *yield)
{
    bool mostly_wrong = false;
    for (field_set rest = sampler->touched; rest; rest &= rest - 1) {
        const struct field_result *result = &sampler->fields[__builtin_ctz(rest)];
        mostly_wrong |= result->wrong >= BATCH_RECORDS_MIN && 2 * result->wrong > result->judged;
    }
    return mostly_wrong && !yield->accepted[UNIT_OP] && !yield->accepted[UNIT_FETCH];
}

bool sampler_run(struct sampler *sampler, const struct request *request, struct yield *yield, struct outcome *outcome)
{
    uint64_t deadline_ticks = deadline(sampler);
    *yield = (struct yield){0};
    for (bool spent = false; !spent && (!request->ops_max || yield->ops < request->ops_max);) {
        size_t sizes[UNIT_COUNT] = {next_batch_size(request, yield, UNIT_OP),
                                    next_batch_size(request, yield, UNIT_FETCH)};
        struct progress progress = {.ops_max = request->ops_max ? request->ops_max - yield->ops : 0,
                                    .deadline_ticks = deadline_ticks};
        if (!sizes[UNIT_OP] && !sizes[UNIT_FETCH]) {
            break;
        }
        if (!take_batch(sampler, request, sizes, &progress, yield, outcome)) {
            return false;
        }
        spent = progress.spent || is_hopeless(sampler, yield);
    }
    return sampler_confirm(sampler, request, yield, outcome);
}
