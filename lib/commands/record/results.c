#include "lib/commands/record/results.h"

#include "lib/commands/record/satisfy.h"
#include "lib/report/wrong_record.h"

/* Most of a store kernel's instructions are stores, so chance cannot keep them out of this many samples. */
#define SAMPLES_TO_JUDGE 32U

/* A shorter period can end before the handler has returned, so that IBS samples nothing else. */
#define STORM_PERIOD_MAX 4096U

/* A filter is at fault once it starves though one unfiltered record in this many should have passed. */
#define PASSING_SHARE_MIN 4U

#define WRONG_RECORDS_SHOWN 3
#define LIST_TEXT_SIZE      48

static void remark(struct remarks *remarks, unsigned kind, unsigned cpu, const char *format, ...) PRINTF_LIKE(4, 5);
static void remark(struct remarks *remarks, unsigned kind, unsigned cpu, const char *format, ...)
{
    if (!*remarks->texts[kind]) {
        va_list arguments;
        va_start(arguments, format);
        text_vformat(remarks->texts[kind], CAUSE_SIZE, format, arguments);
        va_end(arguments);
    }
    cpu_set_add(&remarks->cpus[kind], cpu);
}

void remarks_print(const struct remarks *remarks, const struct board *board, const struct out *out,
                   struct outcome *outcome)
{
    for (size_t kind = 0; kind < REMARK_COUNT; kind++) {
        char list[LIST_TEXT_SIZE];
        if (*remarks->texts[kind] && board->cpu_count > 1) {
            outcome_warn(outcome, out, "cpu %s: %s", cpu_set_format(&remarks->cpus[kind], list, sizeof list),
                         remarks->texts[kind]);
        } else if (*remarks->texts[kind]) {
            outcome_warn(outcome, out, "%s", remarks->texts[kind]);
        }
    }
}

static void show_record(const struct participant *self, enum field field, struct remarks *remarks,
                        const struct out *out)
{
    const struct field_result *result = &self->sampler->fields[field];
    unsigned shown = 0;
    for (field_set rest = remarks->shown; rest; rest &= rest - 1) {
        shown++;
    }
    bool has_room = shown < WRONG_RECORDS_SHOWN || self->failed_field == field_rules[field].id;
    if (result->shown.has_sample && !(remarks->shown & FIELD_BIT(field)) && has_room) {
        remarks->shown |= FIELD_BIT(field);
        out_printf(out, "note: this record breaks a rule\nrule: %s, on cpu %u\n", field_rules[field].id, self->cpu);
        wrong_record_print(&result->shown, &self->sampler->machine->image, "", out);
    }
}

static void judge_field(struct participant *self, enum field field, struct remarks *remarks, const struct out *out)
{
    const struct field_result *result = &self->sampler->fields[field];
    const struct field_rule *rule = &field_rules[field];
    char expected[SENTENCE_SIZE];
    char observed[SENTENCE_SIZE];
    wrong_record_expected(&result->shown, expected);
    wrong_record_observed(result, observed);
    if (result->state == FIELD_FAILS && self->outcome.verdict != VERDICT_FAIL) {
        self->failed_field = rule->id;
    }
    if (result->state != FIELD_FAILS) {
        remark(remarks, field, self->cpu, "expected %s, and found %s", expected, observed);
    } else if (field == FIELD_NMI) {
        outcome_set(&self->outcome, VERDICT_FAIL,
                    "lost NMI: a unit set Val, but no NMI came. `check --only setup` finds the stage, and --poll "
                    "samples without the NMI");
    } else {
        outcome_set(&self->outcome, VERDICT_FAIL, "expected %s, and found %s. Suspect %s", expected, observed,
                    rule->suspect ? rule->suspect : "silicon");
    }
    show_record(self, field, remarks, out);
}

static bool is_starved(const struct control *control)
{
    return control->passing * PASSING_SHARE_MIN >= control->records;
}

/* Rejections leave no trace, so only the same work without the filter can tell whose fault too few records are. */
static void judge_shortfall(struct participant *self, enum ibs_unit unit)
{
    const struct ibs_event *event = &self->plan.events[unit];
    const struct control *control = &self->controls[unit];
    size_t wanted = self->capture.units[unit].capacity;
    if (control->records < CONTROL_RECORDS) {
        bool slow = !self->run.kernel->insn_count && self->kept[unit] + control->records > 0;
        outcome_set(&self->outcome, slow ? VERDICT_ERROR : VERDICT_FAIL, "%s gave %zu of %zu samples. %s",
                    unit_name(unit), self->kept[unit], wanted,
                    slow ? "The code may be too slow for this period; lower -c"
                         : "`check --only setup` finds the stage that fails");
        return;
    }
    char name[EVENT_TEXT_SIZE];
    char advice[ADVICE_SIZE];
    bool starved = is_starved(control);
    outcome_set(&self->outcome, starved ? VERDICT_FAIL : VERDICT_ERROR,
                "%s: %s gave %zu of %zu samples, and without the filter %lu of %lu would have passed it%s%s",
                starved ? "the filter stalls or drops too much" : "the workload cannot satisfy the filter",
                event_format(event, name), self->kept[unit], wanted, control->passing, control->records,
                starved ? "" : "; ", starved ? "" : filter_advice(event, &self->run, advice));
}

static void judge_stores_seen(struct participant *self, struct remarks *remarks)
{
    uint64_t records = self->kept[UNIT_OP] + self->dropped[UNIT_OP];
    uint64_t inside = self->shown.inside;
    bool storm = self->plan.events[UNIT_OP].period < STORM_PERIOD_MAX && inside < records / 2;
    if (!records || self->shown.stores) {
        return;
    }
    if (inside && program_marks_any(self->run.kernel, INSN_MAYBE_STREAMING)) {
        remark(remarks, REMARK_NO_STORE, self->cpu, "no sample of %s has StOp set", self->run.workload.instruction);
    } else if (storm && inside < SAMPLES_TO_JUDGE) {
        remark(remarks, REMARK_NO_STORE, self->cpu,
               "a storm: at this period, %lu of %lu samples fell in the probe's own code, and none on a store",
               records - inside, records);
    } else if (records >= SAMPLES_TO_JUDGE) {
        outcome_set(&self->outcome, VERDICT_FAIL,
                    "none of %lu samples is a store of the benchmark (%lu have their RIP in it). Suspect silicon",
                    records, inside);
    } else {
        outcome_set(&self->outcome, VERDICT_ERROR,
                    "none of only %lu samples fell on a store; ask for at least %u with -n", records, SAMPLES_TO_JUDGE);
    }
}

/* A PASS must not seem to vouch for what no record showed. */
static void remark_on_unshown(const struct participant *self, struct remarks *remarks)
{
    const struct workload *workload = &self->run.workload;
    const struct shown *shown = &self->shown;
    if (workload_is_share(workload)) {
        if (self->cpu != workload->writer && !shown->from_cache) {
            remark(remarks, REMARK_SHARING, self->cpu,
                   "no record is of a load from another core's cache; threads of one core share theirs");
        }
        return;
    }
    if (workload->placement != PLACE_ANYWHERE && !shown->from_dram) {
        remark(remarks, REMARK_NODE, self->cpu,
               "no record shows where node= put the buffer: only an op record of a load from DRAM can; try load");
    }
    if (workload->memory != MEMORY_WB && !shown->type) {
        remark(remarks, REMARK_TYPE, self->cpu, "no record shows the memory type that mem= asked for");
    }
    if (workload->pages_given && workload->pages != PAGES_FIRMWARE && !shown->pages) {
        remark(remarks, REMARK_PAGES, self->cpu,
               "no record shows the page size that pages= asked for; a TLB may hold a page in smaller pieces");
    }
}

void results_judge(struct participant *participant, bool complete, struct remarks *remarks, const struct out *out)
{
    for (enum field field = 0; participant->sampler && field < FIELD_COUNT; field++) {
        enum field_state state = participant->sampler->fields[field].state;
        if (state == FIELD_FAILS || state == FIELD_WRONG_ONCE) {
            judge_field(participant, field, remarks, out);
        }
    }
    if (!complete || participant->outcome.verdict != VERDICT_PASS) {
        return;
    }
    for (enum ibs_unit unit = 0; unit < UNIT_COUNT; unit++) {
        const struct control *control = &participant->controls[unit];
        if (participant->kept[unit] < participant->capture.units[unit].capacity) {
            judge_shortfall(participant, unit);
        } else if (control->records >= CONTROL_RECORDS && is_starved(control) &&
                   participant_took_long(participant, control->ops / control->records)) {
            outcome_set(&participant->outcome, VERDICT_FAIL,
                        "the filter stalls or drops too much: its samples came far too slowly, though without it %lu "
                        "of %lu would have passed",
                        control->passing, control->records);
        } else if (unit == UNIT_OP && workload_is_stream(&participant->run.workload)) {
            judge_stores_seen(participant, remarks);
        }
    }
    if (participant->outcome.verdict == VERDICT_PASS) {
        remark_on_unshown(participant, remarks);
    }
}
