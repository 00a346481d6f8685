#include "lib/run/tally.h"

#include "lib/ibs/filter.h"
#include "lib/run/odds.h"

/* So that the examined records come from several programs. */
#define EXAMINED_PER_REPORT 8U

/* A share that is within its bound after so many times the records that the bound speaks of needs no more. */
#define SHARE_SETTLED_FACTOR 8U

#define SHORT_PERIOD_MAX 8192U

/* The bits seen in so many registers of a record fit in the CPU's own registers. */
#define SLOTS_AT_ONCE 3U
_Static_assert(SAMPLE_REGISTERS % SLOTS_AT_ONCE == 0, "a record's registers are taken in whole groups");

#define LOW_BIT_OF_EACH_BYTE UINT64_C(0x0101010101010101)

/* With no room left, another symptom stands in. Rules differ in their bounds, so one of the same rule is preferred. */
static struct symptom *symptom_of(struct tally *tally, const struct mismatch *mismatch)
{
    struct symptom *stand_in = &tally->symptoms[SYMPTOMS_MAX - 1];
    FOR_EACH_SYMPTOM (symptom, tally) {
        if (symptom->rule == mismatch->rule && symptom->field == mismatch->field) {
            return symptom;
        }
        stand_in = symptom->rule == mismatch->rule ? symptom : stand_in;
    }
    if (tally->symptom_count == SYMPTOMS_MAX) {
        return stand_in;
    }
    tally->symptoms[tally->symptom_count] = (struct symptom){.rule = mismatch->rule, .field = mismatch->field};
    return &tally->symptoms[tally->symptom_count++];
}

/* Returns the example to fill in, or NULL if the symptom has one to show. */
static struct wrong_record *count_wrong(struct tally *tally, struct symptom *symptom, uint64_t count)
{
    symptom->wrong_in_all += count;
    tally->wrong++;
    tally->news += !symptom->has_failed && !rules[symptom->rule].one_in;
    bool first = !symptom->wrong || symptom->state == SYMPTOM_ONCE;
    symptom->wrong += count;
    symptom->is_new = true;
    if (!rules[symptom->rule].one_in && symptom->state != SYMPTOM_FAILS) {
        symptom->state = SYMPTOM_SUSPECT;
    }
    return first ? &symptom->example : NULL;
}

/* Healthy parts break a bounded rule too, so its wrong records tell something only once it is in doubt. */
static bool is_telling(const struct tally *tally, const struct symptom *symptom)
{
    return !rules[symptom->rule].one_in || tally->confirming || symptom->has_failed;
}

static void tally_wrong(struct tally *tally, const struct record *record, const struct sample *before)
{
    const struct oracle *oracle = &tally->oracle;
    for (const struct mismatch *mismatch = oracle->mismatches; mismatch < oracle->mismatches + oracle->mismatch_count;
         mismatch++) {
        struct symptom *symptom = symptom_of(tally, mismatch);
        struct wrong_record *example = count_wrong(tally, symptom, 1);
        if (example) {
            *example = wrong_record_of(oracle, record, *mismatch);
        }
        if (is_telling(tally, symptom) && symptom->examined < EXAMINED_PER_REPORT &&
            symptom->clue.examined < CLUE_RECORDS_MAX) {
            clue_examine(&symptom->clue, oracle, record, mismatch, before);
            symptom->examined++;
        }
        if (symptom->clue.examined) {
            clue_count(&symptom->clue, record, symptom->field, true);
        }
    }
}

static void count_right(struct tally *tally, const struct record *record)
{
    FOR_EACH_SYMPTOM (symptom, tally) {
        if (symptom->clue.examined && (record->judged & ~record->wrong & RULE_BIT(symptom->rule)) &&
            symptom->clue.unit == record->unit) {
            clue_count(&symptom->clue, record, symptom->field, false);
        }
    }
}

static void note_bits(struct bits_seen *seen, const struct sample_buffer *buffer)
{
    for (unsigned slot = 0; slot < SAMPLE_REGISTERS; slot += SLOTS_AT_ONCE) {
        uint64_t ones[SLOTS_AT_ONCE], not_zeros[SLOTS_AT_ONCE];
        for (unsigned i = 0; i < SLOTS_AT_ONCE; i++) {
            ones[i] = seen->ones[slot + i];
            not_zeros[i] = ~seen->zeros[slot + i];
        }
        for (const struct sample *sample = buffer->samples; sample < buffer->samples + buffer->count; sample++) {
#pragma GCC unroll 4
            for (unsigned i = 0; i < SLOTS_AT_ONCE; i++) {
                ones[i] |= sample->registers[slot + i];
                not_zeros[i] &= sample->registers[slot + i];
            }
        }
        for (unsigned i = 0; i < SLOTS_AT_ONCE; i++) {
            seen->ones[slot + i] = ones[i];
            seen->zeros[slot + i] = ~not_zeros[i];
        }
    }
}

void tally_without_record(struct tally *tally, const struct job *job, uint64_t judged, uint64_t wrong,
                          struct mismatch mismatch)
{
    tally->judged[mismatch.rule] += judged;
    tally->unrecorded |= bits_if(wrong, RULE_BIT(mismatch.rule));
    struct wrong_record *example = wrong ? count_wrong(tally, symptom_of(tally, &mismatch), wrong) : NULL;
    if (example) {
        *example = (struct wrong_record){.mismatch = mismatch, .origin = ORIGIN_UNSAID, .program = job->program->name};
    }
}

/*
 * Judges up to UINT8_MAX records. Each rule's count is one byte of `lanes`, since a loop over the rules would cost as
 * much as a third of the oracle.
 */
static uint32_t tally_some(struct tally *tally, enum ibs_unit unit, const struct sample *samples, size_t count,
                           struct observer observer)
{
    uint64_t lanes[BYTE_BITS] = {0};
    uint32_t accepted = 0;
    bool has_clues = false;
    FOR_EACH_SYMPTOM (symptom, tally) {
        has_clues |= symptom->clue.examined > 0;
    }
    for (const struct sample *sample = samples; sample < samples + count; sample++) {
        struct record record = {.unit = unit, .sample = sample};
        oracle_judge(&tally->oracle, &record);
#pragma GCC unroll 8
        for (unsigned bit = 0; bit < BYTE_BITS; bit++) {
            lanes[bit] += record.judged >> bit & LOW_BIT_OF_EACH_BYTE;
        }
        if (record.wrong) {
            tally_wrong(tally, &record, sample > samples ? sample - 1 : NULL);
            has_clues = true;
        }
        if (has_clues) {
            count_right(tally, &record);
        }
        accepted += !observer.observe || observer.observe(observer.context, &record);
    }
#pragma GCC unroll 64
    FOR_EACH_RULE (rule) {
        tally->judged[rule] += (uint8_t)(lanes[rule % BYTE_BITS] >> (rule - rule % BYTE_BITS));
    }
    return accepted;
}

/* A filter may pass nothing but its leaks, so those are held against all the tags that it was offered. */
static void count_offered(struct tally *tally, const struct ibs_event *event, uint64_t ops)
{
    uint64_t offered = ops / event->period / (event->cnt_ctl ? 1 : SLOW_OPS_PER_COUNT);
    tally->judged[RULE_LATENCY_FILTER] += (event->ldlat || event->fetchlat) && units[event->unit].latency ? offered : 0;
    /* A healthy part leaks in step with its tags, so this must be the most tags that the work can have had. */
    uint64_t most_offered = ops * (event->cnt_ctl ? OPS_PER_INSN_MAX : CYCLES_PER_INSN_MAX) / event->period;
    tally->judged[RULE_FILTER_LEAK] += filter_may_leak(&tally->oracle.ibs, event) ? most_offered : 0;
}

/* Under a filter, or at a long period, NMIs from elsewhere may well outnumber the records. */
static bool takes_many_nmis(const struct oracle *oracle)
{
    bool many = true;
    FOR_EACH_UNIT (unit) {
        many &= !oracle->filters[unit] && oracle->job->events[unit].period <= SHORT_PERIOD_MAX;
    }
    return many;
}

void tally_capture(struct tally *tally, const struct job *job, const struct capture *capture, struct capture_work work,
                   struct observer observer, uint32_t accepted[UNIT_COUNT])
{
    uint64_t before = tally->records;
    oracle_begin(&tally->oracle, job, capture->empty);
    FOR_EACH_BIT (unit, events_units(job->events)) {
        const struct sample_buffer *buffer = &capture->units[unit];
        for (size_t done = 0; done < buffer->count; done += UINT8_MAX) {
            accepted[unit] +=
                tally_some(tally, unit, buffer->samples + done, min_u64(buffer->count - done, UINT8_MAX), observer);
        }
        tally->records += buffer->count;
        note_bits(&tally->bits_seen[unit], buffer);
        count_offered(tally, &job->events[unit], work.ops);
    }
    bool excused = cpu_has_erratum(&tally->oracle.ibs, ERRATUM_1285) && job->events[UNIT_OP].period;
    if (!work.polled && !capture->by_hand && takes_many_nmis(&tally->oracle)) {
        tally_without_record(tally, job, tally->records - before, capture->empty,
                             (struct mismatch){RULE_SPURIOUS, .claim = "a record for most NMIs"});
    }
    if (!work.polled) {
        tally_without_record(tally, job, tally->records - before, excused ? 0 : capture->lost,
                             (struct mismatch){RULE_NMI, .claim = "an NMI for every record"});
    }
}

void tally_fail(struct tally *tally, struct symptom *symptom)
{
    symptom->state = SYMPTOM_FAILS;
    symptom->has_failed = true;
    tally->oracle.memory.distrusts_kind |= symptom->rule == RULE_KIND || symptom->rule == RULE_BRANCH;
    tally->oracle.memory.distrusts_branch |= symptom->rule == RULE_BRANCH;
}

void tally_begin_confirmation(struct tally *tally)
{
    tally->confirming = true;
    FOR_EACH_SYMPTOM (symptom, tally) {
        symptom->judged_before = tally->judged[symptom->rule];
        symptom->wrong_before = symptom->wrong;
    }
}

static enum symptom_state state_after(const struct tally *tally, const struct symptom *symptom, unsigned cpus,
                                      bool last)
{
    uint64_t one_in = rules[symptom->rule].one_in;
    if (!one_in) {
        bool repeats = symptom->fresh_wrong >= odds_repeats_needed(tally->records * cpus);
        return repeats ? SYMPTOM_FAILS : last ? SYMPTOM_ONCE : SYMPTOM_SUSPECT;
    }
    if (symptom->fresh_wrong > odds_count_limit(symptom->fresh_judged, (unsigned)one_in, cpus)) {
        return SYMPTOM_FAILS;
    }
    bool settled = symptom->fresh_judged >= SHARE_SETTLED_FACTOR * one_in &&
                   symptom->fresh_wrong * one_in <= symptom->fresh_judged;
    return last || settled ? SYMPTOM_HOLDS : SYMPTOM_SUSPECT;
}

symptom_set tally_weigh(struct tally *tally, symptom_set open, unsigned cpus, bool last)
{
    FOR_EACH_BIT (i, open) {
        struct symptom *symptom = &tally->symptoms[i];
        symptom->fresh_judged = (uint32_t)(tally->judged[symptom->rule] - symptom->judged_before);
        symptom->fresh_wrong = (uint32_t)(symptom->wrong - symptom->wrong_before);
        symptom->state = state_after(tally, symptom, cpus, last);
        if (symptom->state == SYMPTOM_FAILS) {
            tally_fail(tally, symptom);
        }
        open &= symptom->state == SYMPTOM_SUSPECT ? open : ~BIT(i);
    }
    return open;
}

struct finding tally_finding(const struct tally *tally, const struct symptom *symptom)
{
    const struct wrong_record *example = &symptom->example;
    uint64_t judged = tally->judged[symptom->rule];
    if (symptom->state == SYMPTOM_HOLDS) {
        return (struct finding){0};
    }
    enum status failed = rules[symptom->rule].is_trend ? STATUS_WARN : STATUS_FAIL;
    struct finding finding = {symptom->state == SYMPTOM_FAILS ? failed : STATUS_ONCE,
                              BASIS_RECORDS,
                              rules[symptom->rule].id,
                              symptom->rule,
                              symptom->field,
                              .one_in = (tally->records - tally->records_earlier) / max_u64(symptom->wrong, 1),
                              .kinds = *example->mnemonic ? 1U << insn_kind(example->insn_flags) : 0,
                              .suspect = rules[symptom->rule].suspect,
                              .record = *example};
    wrong_record_expected(example, finding.expected);
    wrong_record_observed(example, finding.observed);
    if (symptom->state == SYMPTOM_FAILS) {
        text_append(finding.observed, sizeof finding.observed, "; %lu of %lu records differ", symptom->wrong, judged);
    } else {
        text_append(finding.observed, sizeof finding.observed, NOT_REPEATED " often enough (%u of %u fresh records)",
                    symptom->fresh_wrong, symptom->fresh_judged);
    }
    return finding;
}

bool tally_fails(struct tally *tally, const struct finding *finding)
{
    return symptom_of(tally, &(struct mismatch){finding->rule, .field = finding->field})->state == SYMPTOM_FAILS;
}

void tally_report(struct tally *tally, const char *during, struct findings *findings)
{
    FOR_EACH_SYMPTOM (symptom, tally) {
        if (symptom->state != SYMPTOM_HOLDS) {
            struct finding finding = tally_finding(tally, symptom);
            finding.during = during;
            findings_add(findings, &finding);
        }
        symptom->state = SYMPTOM_HOLDS;
        symptom->wrong = symptom->wrong_before = symptom->judged_before = 0;
        symptom->examined = 0;
        symptom->is_new = false;
    }
    tally->records_earlier = tally->records;
    tally->reports++;
    FOR_EACH_RULE (rule) {
        tally->judged_earlier[rule] += tally->judged[rule];
        tally->judged_in_all[rule] += tally->judged[rule];
        tally->judged[rule] = 0;
    }
}
