#include "lib/check/evidence.h"

#include "lib/base/text.h"
#include "lib/check/terms.h"
#include "lib/ibs/filter.h"

#define WANTED_USUALLY    16U
#define PROMISING_RECORDS 6U

/* No more than one record in this many is put down to microcode that ran between two instructions. */
#define ASSIST_RARITY 16U

struct record record_of(const struct evidence *evidence, const struct sample *sample)
{
    uint64_t address = sample_address(&evidence->ibs, evidence->event.unit, sample);
    return (struct record){evidence, sample, address, kernel_site_at(evidence->job.kernel, address)};
}

uint64_t field_read(const struct field *field, const struct record *record)
{
    if (field->statement) {
        return field->statement(record);
    }
    if (field->read) {
        return field->read(record);
    }
    uint64_t value = 0;
    memcpy(&value, (const uint8_t *)record->sample + field->offset, sizeof value);
    return field_get(value, field->mask);
}

uint64_t expected_value(const struct expectation *expectation, const struct record *record)
{
    return expectation->field->right ? expectation->field->right(record) : expectation->value;
}

static bool from_microcode(const struct record *record)
{
    return record->from->event.unit == UNIT_OP && (record->sample->op.data & OP_DATA_MICROCODE);
}

/* The ops that enter an SMI or a foreign NMI may carry the address of the instruction that they interrupt. */
static bool microcode_is_rare(const struct evidence *evidence)
{
    static const struct field microcode = {"Microcode", .statement = from_microcode};
    return evidence_count(evidence, &microcode) * ASSIST_RARITY <= evidence->count;
}

static bool field_valid(const struct field *field, const struct record *record)
{
    return !field->valid || field->valid(record);
}

struct tally evidence_tally(const struct evidence *evidence, const struct expectation *expectation)
{
    bool excuse_microcode = microcode_is_rare(evidence);
    struct tally tally = {0};
    for (size_t i = 0; i < evidence->count; i++) {
        struct record record = record_of(evidence, &evidence->samples[i]);
        if (!field_valid(expectation->field, &record) || (excuse_microcode && from_microcode(&record))) {
            continue;
        }
        tally.judged++;
        if (field_read(expectation->field, &record) != expected_value(expectation, &record) && !tally.broken++) {
            tally.first_broken = record.sample;
        }
    }
    return tally;
}

size_t evidence_count(const struct evidence *evidence, const struct field *field)
{
    size_t count = 0;
    for (size_t i = 0; i < evidence->count; i++) {
        struct record record = record_of(evidence, &evidence->samples[i]);
        count += field_valid(field, &record) && field_read(field, &record);
    }
    return count;
}

static size_t count_at_most(const struct evidence *evidence, const struct field *field, uint64_t limit)
{
    size_t count = 0;
    for (size_t i = 0; i < evidence->count; i++) {
        struct record record = record_of(evidence, &evidence->samples[i]);
        count += field_valid(field, &record) && field_read(field, &record) <= limit;
    }
    return count;
}

/* Halves the range of values, which needs no room to sort in. */
uint64_t evidence_median(const struct evidence *evidence, const struct field *field)
{
    uint64_t low = 0;
    uint64_t high = field_get(field->mask, field->mask);
    size_t valid = count_at_most(evidence, field, high);
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (2 * count_at_most(evidence, field, middle) >= valid) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return low;
}

bool control_promises(const struct evidence *control, const struct ibs_event *event)
{
    size_t passing = 0;
    for (size_t i = 0; i < control->count; i++) {
        passing += filter_must_pass(&control->ibs, event, &control->samples[i]);
    }
    return event_is_filtered(event) && passing >= PROMISING_RECORDS;
}

const struct selector *trial_selector(const struct trial *trial)
{
    return trial->chosen ? trial->chosen : &marked_ops;
}

unsigned trial_wanted(const struct trial *trial)
{
    return trial->wanted ? trial->wanted : WANTED_USUALLY;
}
