#include "lib/commands/record/judge.h"

#include "lib/commands/record/satisfy.h"

/* Most of a store kernel's instructions are stores, so chance cannot keep them out of this many samples. */
#define SAMPLES_TO_JUDGE 32U

/* A shorter period can end before the handler has returned, so that IBS samples nothing else. */
#define STORM_PERIOD_MAX 4096U

static void say(struct record_cpu *self, enum status status, const char *format, ...) PRINTF_LIKE(3, 4);

static void say(struct record_cpu *self, enum status status, const char *format, ...)
{
    struct finding finding = {status, .id = "record.samples"};
    va_list arguments;
    va_start(arguments, format);
    finding_vsay(&finding, format, arguments);
    va_end(arguments);
    sampler_found(self->sampler, finding);
}

/* Rejections leave no trace, so only the same work without the filter can tell whose fault too few records are. */
static void judge_shortfall(struct record_cpu *self, enum ibs_unit unit)
{
    const struct ibs_event *event = &self->instance.job.events[unit];
    const struct drop_test *test = &self->drop_test;
    size_t wanted = self->capture.units[unit].capacity;
    char name[EVENT_TEXT_SIZE];
    char advice[ADVICE_SIZE];
    if (test->failed) {
        return;
    }
    if (record_dropped_too_many(self, unit) || (event_filters(event) && test->last.records[unit] >= SAMPLES_TO_JUDGE)) {
        say(self, STATUS_ERROR, "the workload cannot satisfy the filter: %s gave %zu of %zu samples; %s",
            event_format(event, name), self->kept[unit], wanted, filter_advice(event, &self->instance, advice));
    } else if (!self->instance.kernel->insn_count && self->kept[unit] + test->records) {
        say(self, STATUS_ERROR, "%s gave %zu of %zu samples. The code may be too slow for this period; lower -c",
            units[unit].name, self->kept[unit], wanted);
    } else {
        say(self, STATUS_FAIL, "%s gave %zu of %zu samples. `check --only setup` finds the stage that fails",
            units[unit].name, self->kept[unit], wanted);
    }
}

/* Whether the unit's tags may all fall in the handler: its own, or that of another unit whose period is in step. */
static bool may_storm(const struct job *job, enum ibs_unit unit)
{
    return job->events[unit].period < STORM_PERIOD_MAX || count_bits(events_units(job->events)) > 1;
}

static void judge_stores(struct record_cpu *self)
{
    uint64_t records = self->counts.records[UNIT_OP];
    uint64_t inside = self->of_workload.inside;
    bool storm = may_storm(&self->instance.job, UNIT_OP) && inside < records / 2;
    if (!records || self->of_workload.stores || (self->counts.failing & RULES_OF_IDENTITY)) {
        return;
    }
    if (inside && program_marks_any(self->instance.kernel, INSN_MAYBE_STREAMING)) {
        say(self, STATUS_ONCE, "no sample of %s has StOp set", self->instance.workload.instruction);
    } else if (storm && inside < SAMPLES_TO_JUDGE) {
        say(self, STATUS_ONCE,
            "a storm: at this period, %lu of %lu samples fell in the probe's own code, and none on a store",
            records - inside, records);
    } else if (records >= SAMPLES_TO_JUDGE) {
        say(self, STATUS_FAIL,
            "none of %lu samples is a store of the benchmark (%lu have their RIP in it). Suspect silicon", records,
            inside);
    } else {
        say(self, STATUS_ERROR, "none of only %lu samples fell on a store; ask for at least %u with -n", records,
            SAMPLES_TO_JUDGE);
    }
}

/* The profiler's records are the workload's only by their address. Without one, the oracle has judged nothing. */
static void judge_profiled_accesses(struct record_cpu *self)
{
    const struct workload_instance *instance = &self->instance;
    uint64_t records = self->counts.records[UNIT_PROFILER];
    if (!records || self->of_workload.profiled || (self->counts.failing & RULES_OF_IDENTITY)) {
        return;
    }
    bool must_come = program_marks_any(instance->kernel, INSN_LOAD | INSN_STORE) &&
                     !program_marks_any(instance->kernel, INSN_MAYBE_STREAMING) && records >= SAMPLES_TO_JUDGE &&
                     !may_storm(&instance->job, UNIT_PROFILER) && !workload_is_share(&instance->workload);
    say(self, must_come ? STATUS_FAIL : STATUS_ONCE, "none of %lu records of %s is an access of the buffer%s", records,
        units[UNIT_PROFILER].name, must_come ? ". Suspect silicon" : ", so no address was judged");
}

/* A PASS must not seem to vouch for what no record showed. */
static void warn_of_the_unseen(struct record_cpu *self)
{
    const struct workload *workload = &self->instance.workload;
    const struct workload_counts *counts = &self->of_workload;
    if (workload_is_share(workload)) {
        if (self->sampler->number != workload->writer && !counts->from_cache) {
            say(self, STATUS_ONCE,
                "no record is of a load from another core's cache; threads of one core share theirs");
        }
        return;
    }
    if (workload->placement != PLACE_ANYWHERE && !counts->placed) {
        say(self, STATUS_ONCE,
            "no record shows where node= put the buffer: only an op record of a load from DRAM can; try load");
    }
    if (workload->memory != MEMORY_WB && !counts->type) {
        say(self, STATUS_ONCE, "no record shows the memory type that mem= asked for");
    }
    if (workload->pages_given && workload->pages != PAGES_FIRMWARE && !counts->pages) {
        say(self, STATUS_ONCE,
            "no record shows the page size that pages= asked for; a TLB may hold a page in smaller pieces");
    }
}

void record_judge(struct record_cpu *self)
{
    size_t kept = 0;
    bool whole = true;
    FOR_EACH_UNIT (unit) {
        kept += self->kept[unit];
        if (self->kept[unit] < self->capture.units[unit].capacity) {
            judge_shortfall(self, unit);
            whole = false;
        }
    }
    if (whole && workload_is_stream(&self->instance.workload)) {
        judge_stores(self);
    }
    if (whole) {
        judge_profiled_accesses(self);
    }
    if (self->sampler->tally.records) {
        say(self, STATUS_PASS, "with %zu samples each", kept);
    } else {
        sampler_found(self->sampler, (struct finding){STATUS_BLOCKED, .observed = "no record was judged"});
    }
    if (findings_worst(&self->sampler->findings)->status < STATUS_BLOCKED) {
        warn_of_the_unseen(self);
    }
}
