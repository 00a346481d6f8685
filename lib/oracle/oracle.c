/* What is judged alike in the records of both units. */
#include "lib/base/text.h"
#include "lib/ibs/control.h"
#include "lib/ibs/filter.h"
#include "lib/oracle/compare.h"

void note_mismatch(struct oracle *oracle, struct record *record, enum field field, const char *name, const char *claim,
                   uint64_t expected, uint64_t found)
{
    if (!(record->wrong & FIELD_BIT(field))) {
        record->wrong |= FIELD_BIT(field);
        oracle->mismatches[field] = (struct mismatch){name, claim, expected, found};
    }
}

const struct window *data_window_at(const struct job *job, uint64_t linear)
{
    for (const struct window *window = job->data; window < job->data + JOB_DATA_WINDOWS; window++) {
        if (window_holds(window, linear)) {
            return window;
        }
    }
    return NULL;
}

void oracle_begin(struct oracle *oracle, const struct job *job, const struct ibs_event events[UNIT_COUNT])
{
    oracle->job = job;
    oracle->before = (struct op_regs){0};
    for (enum ibs_unit unit = 0; unit < UNIT_COUNT; unit++) {
        oracle->events[unit] = events[unit];
        oracle->events[unit].unit = unit;
        oracle->controls[unit] = control_ctl(&oracle->ibs, &oracle->events[unit]) | unit_layouts[unit].valid;
        oracle->filtered[unit] = event_is_filtered(&events[unit]);
    }
}

static void judge_control(struct oracle *oracle, struct record *record, const char *name, uint64_t ctl)
{
    const struct unit_layout *layout = &unit_layouts[record->unit];
    uint64_t kept = layout->settings | layout->enable | layout->valid;
    expect_value(oracle, record, FIELD_CONTROL, name, (ctl & ~kept) | oracle->controls[record->unit], ctl);
}

/* It is not documented whether the 16-bit latencies saturate, so a miss that looks too quick may have wrapped. */
static bool may_have_wrapped(const struct record *record, const char *term)
{
    if (record->unit == UNIT_FETCH) {
        return text_equal(term, "fetchlat") && (record->sample->fetch.ctl & FETCH_CTL_IC_MISS);
    }
    return text_equal(term, "ldlat") && op_has_latency(&record->sample->op);
}

static void judge_filters(struct oracle *oracle, struct record *record)
{
    const struct ibs_event *event = &oracle->events[record->unit];
    const char *term = filter_broken_by(&oracle->ibs, event, record->sample);
    record->judged |= FIELD_BIT(FIELD_FILTER) | (event->ldlat || event->fetchlat ? FIELD_BIT(FIELD_LATENCY_FILTER) : 0);
    if (term) {
        note_mismatch(oracle, record, may_have_wrapped(record, term) ? FIELD_LATENCY_FILTER : FIELD_FILTER, term, NULL,
                      0, 0);
    }
}

struct record oracle_judge(struct oracle *oracle, enum ibs_unit unit, const struct sample *sample)
{
    struct record record = {.unit = unit, .sample = sample};
    if (unit == UNIT_OP) {
        judge_op(oracle, &record);
        judge_control(oracle, &record, "OP_CTL", sample->op.ctl);
        oracle->before = sample->op;
    } else {
        judge_fetch(oracle, &record);
        judge_control(oracle, &record, "FETCH_CTL", sample->fetch.ctl);
    }
    if (oracle->filtered[unit]) {
        judge_filters(oracle, &record);
    }
    return record;
}
