/* Giving records to the oracle, and counting what it finds in each field. */
#include "lib/base/text.h"
#include "lib/run/sampler.h"

#define LOW_BIT_OF_EACH_BYTE 0x01010101U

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

static void tally_wrong(struct sampler *sampler, const struct record *record)
{
    const struct oracle *oracle = &sampler->oracle;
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

/*
 * Judges up to UINT8_MAX records. Each field's count is one byte of `lanes`, since a loop over the fields would cost
 * as much as a third of the oracle.
 */
static uint32_t judge_some(struct sampler *sampler, const struct request *request, enum ibs_unit unit,
                           const struct sample *samples, size_t count)
{
    uint32_t lanes[BYTE_BITS] = {0};
    uint32_t accepted = 0;
    for (const struct sample *sample = samples; sample < samples + count; sample++) {
        struct record record = oracle_judge(&sampler->oracle, unit, sample);
#pragma GCC unroll 8
        for (unsigned bit = 0; bit < BYTE_BITS; bit++) {
            lanes[bit] += record.judged >> bit & LOW_BIT_OF_EACH_BYTE;
        }
        if (record.wrong) {
            tally_wrong(sampler, &record);
        }
        accepted += !request->observe || request->observe(request->observer, &record);
    }
    for (unsigned field = 0; field < FIELD_COUNT; field++) {
        sampler->fields[field].judged += (uint8_t)(lanes[field % BYTE_BITS] >> (field - field % BYTE_BITS));
    }
    return accepted;
}

void sampler_judge(struct sampler *sampler, const struct request *request, const struct capture *capture,
                   struct yield *yield)
{
    size_t records = 0;
    oracle_begin(&sampler->oracle, request->job, request->plan.events);
    for (enum ibs_unit unit = 0; unit < UNIT_COUNT; unit++) {
        const struct sample_buffer *buffer = &capture->units[unit];
        for (size_t done = 0; done < buffer->count; done += UINT8_MAX) {
            yield->accepted[unit] +=
                judge_some(sampler, request, unit, buffer->samples + done, min_u64(buffer->count - done, UINT8_MAX));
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
