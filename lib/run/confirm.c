/* A field fails only if fresh records show it wrong again. */
#include "lib/run/odds.h"
#include "lib/run/sampler.h"

/* Where a filter passes little, a confirmation ends after this many periods for each record that it may take. */
#define CONFIRM_PERIODS 4U

/* The symptoms that have come since the last confirmation, and now need one. */
static symptom_set suspects(struct sampler *sampler, struct counts *counts)
{
    struct tally *tally = &sampler->tally;
    const struct finding *only = sampler->only;
    symptom_set found = 0;
    FOR_EACH_SYMPTOM (symptom, tally) {
        unsigned one_in = rules[symptom->rule].one_in;
        bool within_bound = one_in && (symptom->wrong == 1 || symptom->wrong * one_in <= tally->judged[symptom->rule]);
        if (only && (only->rule != symptom->rule || only->field != symptom->field)) {
            symptom->state = SYMPTOM_HOLDS;
        } else if (symptom->is_new && !within_bound) {
            /* One record that is wrong in a field which fails is enough. A share must pass its bound beyond chance. */
            bool again = symptom->has_failed && !only &&
                         (!one_in || symptom->wrong > odds_count_limit(tally->judged[symptom->rule], one_in, 1));
            if (symptom->state == SYMPTOM_FAILS || again) {
                tally_fail(tally, symptom);
                counts->failing |= RULE_BIT(symptom->rule);
            } else {
                found |= BIT(symptom - tally->symptoms);
            }
        }
        symptom->is_new = false;
    }
    return found;
}

/* The units that are not in doubt. If such a unit's filter passes nothing, waiting for it would take very long. */
static unsigned bystanders_of(const struct tally *tally, const struct job *job, symptom_set open)
{
    unsigned bystanders = events_units(job->events);
    FOR_EACH_BIT (i, open) {
        const struct wrong_record *example = &tally->symptoms[i].example;
        bystanders &= example->has_sample ? ~(1U << example->event.unit) : 0;
    }
    return bystanders == events_units(job->events) ? 0 : bystanders;
}

static uint64_t confirmation_ops_max(const struct request *request, unsigned bystanders)
{
    struct plan plan = {request->job->events, .delivery = request->polled ? DELIVERY_POLLED : DELIVERY_NMI};
    uint64_t period_ops = 0;
    FOR_EACH_BIT (unit, events_units(plan.events) & ~bystanders) {
        period_ops = max_u64(period_ops, capture_period_ops(&plan, unit));
    }
    return period_ops * CONFIRM_RECORDS * CONFIRM_PERIODS;
}

static bool confirm(struct sampler *sampler, const struct request *request, symptom_set open, struct counts *counts)
{
    struct tally *tally = &sampler->tally;
    struct request again = {request->job, request->work, .first_count = request->first_count,
                            .polled = request->polled};
    uint64_t deadline_ticks = sampler_deadline(sampler);
    struct counts fresh = {0};
    bool ran = true;
    tally_begin_confirmation(tally);
    for (symptom_set undecided = open; undecided;) {
        uint64_t taken = counts_records(&fresh);
        size_t sizes[UNIT_COUNT];
        FOR_EACH_UNIT (unit) {
            sizes[unit] = max_u64(min_u64(max_u64(taken, CAPTURE_RECORDS_MIN), CONFIRM_RECORDS - taken) /
                                      max_u64(count_bits(events_units(again.job->events)), 1),
                                  1);
        }
        struct progress progress = {.bystanders = bystanders_of(tally, again.job, undecided),
                                    .deadline_ticks = deadline_ticks};
        ran = sampler_capture(sampler, &again, sizes, &progress, &fresh);
        bool last = !ran || !progress.ops || fresh.ops >= confirmation_ops_max(request, progress.bystanders) ||
                    sampler->cpu->ticks() >= deadline_ticks || counts_records(&fresh) >= CONFIRM_RECORDS;
        undecided = tally_weigh(tally, undecided, sampler->context->cpu_count, last);
    }
    tally->confirming = false;
    FOR_EACH_BIT (i, open) {
        counts->failing |= bits_if(tally->symptoms[i].state == SYMPTOM_FAILS, RULE_BIT(tally->symptoms[i].rule));
    }
    return ran;
}

/* Fresh records may show another field wrong, which then gets fresh ones of its own. */
bool sampler_confirm(struct sampler *sampler, const struct request *request, struct counts *counts)
{
    symptom_set tried = 0;
    bool ran = true;
    for (symptom_set open = suspects(sampler, counts); ran && open; open = suspects(sampler, counts) & ~tried) {
        tried |= open;
        ran = confirm(sampler, request, open, counts);
    }
    FOR_EACH_BIT (i, tried) {
        struct symptom *symptom = &sampler->tally.symptoms[i];
        symptom->state = symptom->state == SYMPTOM_SUSPECT ? SYMPTOM_ONCE : symptom->state;
    }
    return ran;
}
