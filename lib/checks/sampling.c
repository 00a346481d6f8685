#include "lib/checks/sampling.h"

#include "lib/ibs/filter.h"

struct observer {
    struct check *check;
    enum counted counted;
    struct seen *seen;
    struct sample *kept;
};

static bool counts(const struct record *record, enum counted counted)
{
    if (counted == COUNT_MARKED && record->unit == UNIT_OP) {
        return record->insn && (record->insn->flags & INSN_MARKED) && record->main_op;
    }
    return counted == COUNT_ALL || record->origin == ORIGIN_PROGRAM;
}

static bool observe(void *context, const struct record *record)
{
    const struct observer *observer = context;
    struct check *check = observer->check;
    struct seen *seen = observer->seen;
    const struct op_regs *op = &record->sample->op;
    seen->in_program += record->origin == ORIGIN_PROGRAM;
    if (record->unit == UNIT_OP && record->data &&
        (record->data->use == WINDOW_DEVICE || op_source_valid(&check->ibs, op))) {
        check->distances.sources_seen |= 1U << op_data_source(&check->ibs, op->data2);
    }
    if (!counts(record, observer->counted)) {
        return false;
    }
    if (record->unit == seen->event.unit && seen->kept < KEPT_RECORDS) {
        observer->kept[seen->kept++] = *record->sample;
    }
    return true;
}

/* If the oracle has found the records wrong, that is why too few of them counted. */
static void report_shortfall(struct check *check, const struct sampling *sampling, const struct seen *seen,
                             field_set failing)
{
    static const char *const kinds[] = {[COUNT_MARKED] = "records of the instruction under test",
                                        [COUNT_PROGRAM] = "records of the program",
                                        [COUNT_ALL] = "records"};
    if (failing) {
        enum field field = (enum field)__builtin_ctz(failing);
        if (check->info->kind == KIND_RULE) {
            check_field(check, field, &check->sampler.fields[field], NULL);
        } else {
            check_skip(check, "%s failed", field_rules[field].id);
        }
        return;
    }
    char expected[SENTENCE_SIZE];
    char event[EVENT_TEXT_SIZE];
    bool filtered = event_is_filtered(&seen->event);
    text_format(expected, sizeof expected, "%u %s (%s%s%s)", check->current.request.wanted[seen->event.unit],
                kinds[sampling->counted], seen->program->name, filtered ? ", " : "",
                filtered ? event_format(&seen->event, event) : "");
    (seen->records ? check_unlikely : check_dead)(
        check, expected, "%lu of %lu records, in %lu instructions at period %u; %lu NMIs came, %lu were lost",
        seen->count, seen->records, seen->ops, seen->event.period, seen->nmis, seen->lost_nmis);
}

struct seen sample_prepared(struct check *check, struct sampling sampling)
{
    struct request *request = &check->current.request;
    enum ibs_unit unit = sampling.event.unit;
    struct sample *kept = check->kept[check->samplings++ % KEPT_SAMPLINGS];
    struct seen seen = {.program = request->job->program,
                        .entry = request->job->code[0].linear,
                        .label = sampling.label,
                        .event = request->plan.events[unit],
                        .samples = kept};
    struct observer observer = {check, sampling.counted, &seen, kept};
    struct request observed = *request;
    struct outcome outcome = {0};
    struct yield yield;
    observed.observe = observe;
    observed.observer = &observer;
    sampler_run(&check->sampler, &observed, &yield, &outcome);
    seen.count = yield.accepted[unit];
    seen.records = yield.records[unit];
    seen.ops = yield.ops;
    seen.nmis = yield.nmis;
    seen.empty_nmis = yield.empty;
    seen.lost_nmis = yield.lost;
    seen.ran = check_outcome(check, &outcome) && check->result.status != STATUS_SKIP;
    if (seen.ran && !request->ops_max && seen.count < request->wanted[unit] && check->info->kind != KIND_OBSERVATION) {
        report_shortfall(check, &sampling, &seen, yield.failing & FIELDS_OF_IDENTITY);
        seen.ran = false;
    }
    return seen;
}

struct seen sample(struct check *check, struct sampling sampling)
{
    return prepare(check, sampling) ? sample_prepared(check, sampling) : (struct seen){0};
}
