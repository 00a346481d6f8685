#include "lib/commands/record/judge.h"

#include "lib/ibs/filter.h"

/* Most of a store kernel's instructions are stores, so chance cannot keep them out of this many samples. */
#define SAMPLES_TO_JUDGE 32U

/* A shorter period can end before the handler has returned, so that IBS samples nothing else. */
#define STORM_PERIOD_MAX 4096U

/* A filter is at fault once it starves though one unfiltered record in this many should have passed. */
#define PASSING_SHARE_MIN 4U

static const char *why_unsatisfiable(const struct ibs_event *event, const struct workload_run *run)
{
    bool may_stream = program_marks_any(run->kernel, INSN_STREAMING | INSN_MAYBE_STREAMING) ||
                      (program_marks_any(run->kernel, INSN_STORE) && run->workload.memory != MEMORY_WB);
    if (event->strmst && !may_stream) {
        return "strmst keeps only streaming stores, and it has none; try stream";
    }
    if (event->ldlat && !program_marks_any(run->kernel, INSN_LOAD)) {
        return "ldlat keeps only slow loads, and it has no loads; try chase";
    }
    if (event->ldlat && event->strmst) {
        return "ldlat keeps only loads and strmst only stores";
    }
    if (event->l3missonly && event->unit == UNIT_OP && !program_marks_any(run->kernel, INSN_LOAD | INSN_STORE)) {
        return "l3missonly keeps only memory accesses, and it has none; try chase";
    }
    if (event->exclude_user && event->exclude_kernel) {
        return "exclude_user and exclude_kernel together drop every address";
    }
    if (event->exclude_user && !run->workload.code_high) {
        return "exclude_user drops addresses with bit 63 clear, where it runs; add code=high";
    }
    if (event->exclude_kernel && run->workload.code_high) {
        return "exclude_kernel drops addresses with bit 63 set, where code=high runs it";
    }
    return NULL;
}

bool judge_satisfiable(const struct ibs_event *event, const struct workload_run *run, struct outcome *outcome)
{
    const char *reason = why_unsatisfiable(event, run);
    return !reason || outcome_set(outcome, VERDICT_ERROR, "the workload cannot satisfy the filter: %s", reason);
}

const struct insn *take_site(const struct take *take, const struct sample *sample)
{
    return kernel_site_at(take->run->kernel, sample_address(&take->ibs, UNIT_OP, sample));
}

/* An instruction may be several ops, of which only one is the store. */
static bool is_store_at(const struct take *take, const struct sample *sample, uint32_t site_flags)
{
    const struct insn *site = take_site(take, sample);
    return site && (site->flags & site_flags) && (sample->op.data3 & OP_DATA3_ST_OP);
}

bool take_is_streaming(const struct take *take, const struct sample *sample)
{
    return cpu_has(&take->ibs, CAP_STRMST) ? op_is_streaming(&take->ibs, &sample->op)
                                           : is_store_at(take, sample, INSN_STREAMING);
}

static const char *store_defect(const struct take *take, const struct sample *sample)
{
    const struct workload_run *run = take->run;
    const struct op_regs *op = &sample->op;
    /* The forms that public documents leave open are microcoded or have two addresses: nothing is held against them. */
    if (!is_store_at(take, sample, INSN_MARKED) || is_store_at(take, sample, INSN_MAYBE_STREAMING)) {
        return NULL;
    }
    if ((op->data3 & OP_DATA3_LIN_ADDR_VALID) && op->lin_addr - (uintptr_t)run->base >= run->workload.bytes) {
        return "are stores with an address outside the buffer";
    }
    if (!cpu_has(&take->ibs, CAP_STRMST)) {
        return NULL;
    }
    /* Public documents leave open what StrmSt says of a MOVNT to UC memory, or of a plain store to WC memory. */
    bool flagged = op_is_streaming(&take->ibs, op);
    if (!flagged && is_store_at(take, sample, INSN_STREAMING) && run->workload.memory != MEMORY_UC) {
        return "are streaming stores with StrmSt clear";
    }
    if (flagged && !is_store_at(take, sample, INSN_STREAMING) && run->workload.memory == MEMORY_WB) {
        return "are ordinary stores with StrmSt set";
    }
    return NULL;
}

static struct offender judge_unit(const struct take *take, enum ibs_unit unit, struct outcome *outcome)
{
    const struct sample_buffer *buffer = &take->capture.units[unit];
    bool judge_stores = unit == UNIT_OP && workload_is_stream(&take->run->workload);
    struct offender first = {unit, NULL};
    const char *first_defect = NULL;
    bool first_is_filter = false;
    size_t alike = 0;
    for (size_t i = 0; i < buffer->count; i++) {
        const struct sample *sample = &buffer->samples[i];
        const char *term = filter_broken_by(&take->ibs, &take->plan.events[unit], sample);
        const char *defect = term || !judge_stores ? term : store_defect(take, sample);
        if (defect && !first.sample) {
            first.sample = sample;
            first_defect = defect;
            first_is_filter = term != NULL;
        }
        alike += defect && defect == first_defect;
    }
    if (first.sample) {
        outcome_set(outcome, VERDICT_FAIL, "%zu of %zu %s samples %s%s. Suspect silicon", alike, buffer->count,
                    unit_name(unit), first_is_filter ? "break the filter " : "", first_defect);
    }
    return first;
}

struct offender judge_records(const struct take *take, struct outcome *outcome)
{
    if (take->capture.lost) {
        outcome_set(outcome, VERDICT_FAIL,
                    "lost NMI: a unit set Val, but no NMI came. `check --only setup` finds the stage, and --poll "
                    "samples without the NMI");
    }
    struct offender op = judge_unit(take, UNIT_OP, outcome);
    return op.sample ? op : judge_unit(take, UNIT_FETCH, outcome);
}

void judge_stores_seen(const struct take *take, struct outcome *outcome)
{
    const struct sample_buffer *buffer = &take->capture.units[UNIT_OP];
    size_t inside = 0;
    size_t stores = 0;
    size_t addressed = 0;
    for (size_t i = 0; i < buffer->count; i++) {
        const struct sample *sample = &buffer->samples[i];
        bool store = is_store_at(take, sample, INSN_MARKED);
        inside += kernel_holds(take->run->kernel, sample_address(&take->ibs, UNIT_OP, sample));
        stores += store;
        addressed += store && (sample->op.data3 & OP_DATA3_LIN_ADDR_VALID);
    }
    bool storm = take->plan.events[UNIT_OP].period < STORM_PERIOD_MAX && inside < buffer->count / 2;
    bool documented = !program_marks_any(take->run->kernel, INSN_MAYBE_STREAMING);
    if (documented && stores >= SAMPLES_TO_JUDGE && !addressed) {
        outcome_set(outcome, VERDICT_FAIL, "none of %zu sampled stores has a valid address. Suspect silicon", stores);
    } else if (stores) {
        return;
    } else if (!documented && inside) {
        outcome_warn(outcome, take->out, "no sample of %s has StOp set", take->run->workload.instruction);
    } else if (storm && inside < SAMPLES_TO_JUDGE) {
        outcome_warn(outcome, take->out,
                     "a storm: at this period, %zu of %zu samples fell in the probe's own code, and none on a store",
                     buffer->count - inside, buffer->count);
    } else if (buffer->count >= SAMPLES_TO_JUDGE) {
        outcome_set(outcome, VERDICT_FAIL,
                    "none of %zu samples is a store of the benchmark (%zu have their RIP in it). Suspect silicon",
                    buffer->count, inside);
    } else {
        outcome_set(outcome, VERDICT_ERROR, "none of only %zu samples fell on a store; ask for at least %u with -n",
                    buffer->count, SAMPLES_TO_JUDGE);
    }
}

void judge_shortfall(const struct take *take, enum ibs_unit unit, const struct take *control, struct outcome *outcome)
{
    const struct sample_buffer *got = &take->capture.units[unit];
    const struct sample_buffer *unfiltered = control ? &control->capture.units[unit] : got;
    if (unfiltered->count < unfiltered->capacity) {
        outcome_set(outcome, VERDICT_FAIL,
                    "%s gave %zu of %zu samples. `check --only setup` finds the stage that fails", unit_name(unit),
                    got->count, got->capacity);
        return;
    }
    const struct ibs_event *event = &take->plan.events[unit];
    size_t passing = 0;
    for (size_t i = 0; i < unfiltered->count; i++) {
        const struct sample *sample = &unfiltered->samples[i];
        passing += filter_must_pass(&take->ibs, event, sample);
    }
    char name[EVENT_TEXT_SIZE];
    bool starved = passing * PASSING_SHARE_MIN >= unfiltered->count;
    outcome_set(outcome, starved ? VERDICT_FAIL : VERDICT_ERROR,
                "%s: %s gave %zu of %zu samples, and without the filter %zu of %zu would have passed it",
                starved ? "the filter stalls or drops too much" : "the workload cannot satisfy the filter",
                event_format(event, name), got->count, got->capacity, passing, unfiltered->count);
}
