#include "lib/commands/exercise/passage.h"

#include "lib/ibs/filter.h"

#define PASSED_WEIGHT 3
#define SCORE_DOUBTED 4
#define SCORE_FAILS   72 /* by chance less than once in 10^18 */
#define ROUNDS_MAX    128U

/*
 * Only counted ops give equal work equal tags. An NMI changes what misses next and how long that takes, so a latency
 * must be well above the threshold to be due, and no miss of a fetch is.
 */
void passage_begin(struct passage *passage, const struct ibs_event events[UNIT_COUNT])
{
    const struct ibs_event *op = &events[UNIT_OP];
    const struct ibs_event *fetch = &events[UNIT_FETCH];
    *passage = (struct passage){0};
    if (event_is_filtered(op) && op->cnt_ctl) {
        passage->strict[UNIT_OP] = *op;
        passage->strict[UNIT_OP].ldlat *= 2;
    }
    if (event_is_filtered(fetch) && !fetch->l3missonly && !fetch->fetchlat) {
        passage->strict[UNIT_FETCH] = *fetch;
    }
}

void passage_count(struct passage *passage, const struct oracle *oracle, const struct record *record, bool filtered)
{
    const struct ibs_event *strict = &passage->strict[record->unit];
    if (!strict->period || record->origin != ORIGIN_PROGRAM) {
        return;
    }
    bool due = !filtered && !record->wrong && filter_must_pass(&oracle->ibs, strict, record->sample);
    passage->scores[record->unit].due += due;
    passage->scores[record->unit].passed += filtered;
    if (record->unit == UNIT_OP && record->insn) {
        ptrdiff_t index = UNIT_COUNT + (record->insn - oracle->job->program->insns);
        passage->scores[index].due += due;
        passage->scores[index].passed += filtered;
    }
}

bool passage_in_doubt(struct passage *passage, const struct program *program, struct symptoms *symptoms)
{
    int64_t highest = 0;
    unsigned worst = 0;
    for (unsigned i = 0; i < UNIT_COUNT + program->insn_count; i++) {
        int64_t score = passage->scores[i].due - PASSED_WEIGHT * (int64_t)passage->scores[i].passed;
        worst = score > highest ? i : worst;
        highest = score > highest ? score : highest;
    }
    /* The first round only raises the doubt. */
    if (passage->rounds++ && highest >= SCORE_FAILS) {
        symptoms->failing |= BIT(SYMPTOM_DROPPED);
        symptoms->dropped.unit = worst < UNIT_COUNT ? worst : UNIT_OP;
        symptoms->dropped.offset = worst < UNIT_COUNT ? NO_OFFSET : program->insns[worst - UNIT_COUNT].offset;
        symptoms->dropped.due = passage->scores[worst].due;
        symptoms->dropped.passed = passage->scores[worst].passed;
        return false;
    }
    return highest >= SCORE_DOUBTED && passage->rounds < ROUNDS_MAX;
}
