#include "lib/commands/record/steps.h"

#include "lib/ibs/software_filter.h"

#define STEPS_PER_SECOND 4U
#define BESIDE_OPS       16384U

/* With more instructions than this to a fetch, the workload is called in short pieces. */
#define FEW_FETCHES_OPS 128U
#define SHORT_CALL_OPS  128U

/* Software has dropped too much once it has dropped this many records for each that is wanted, and these more. */
#define DROPS_PER_RECORD 64U
#define DROPS_SPARE      256U

/* A filter that stalls passes some records after each start, so it takes long rounds, and several, to show. */
#define DROP_TEST_RECORDS 128U
#define DROP_TEST_ROUNDS  3U

/* The unit may stall when its filter discards a tag. If discards are rare, only a long round shows the loss. */
#define STALL_TEST_RECORDS 1024U

bool record_heed(struct record_cpu *self, const struct outcome *outcome)
{
    self->stopped |= !sampler_heed(self->sampler, outcome);
    return outcome->verdict == VERDICT_PASS;
}

/* NULL if its workload cannot be mapped. */
static struct record_cpu *enter(struct sampler *sampler, struct record_step *step)
{
    struct record_cpu *self = &step->by_cpu[sampler->number];
    struct outcome outcome = {0};
    workload_map(&self->instance, sampler->cpu, &outcome);
    return record_heed(self, &outcome) ? self : NULL;
}

static uint64_t deadline(const struct sampler *sampler)
{
    return sampler->cpu->ticks() + sampler->context->machine->ticks_per_second / STEPS_PER_SECOND;
}

void record_prepare(struct sampler *sampler, void *step)
{
    struct record_cpu *self = enter(sampler, step);
    for (uint64_t end = deadline(sampler); self && !self->finished && sampler->cpu->ticks() < end;) {
        self->finished = workload_prepare(&self->instance, sampler->cpu);
    }
}

void record_verify(struct sampler *sampler, void *step)
{
    struct record_cpu *self = enter(sampler, step);
    struct outcome outcome = {0};
    for (uint64_t end = deadline(sampler); self && !self->finished && sampler->cpu->ticks() < end;) {
        self->finished = workload_verify(&self->instance, sampler->cpu, &outcome);
        self->verified = self->finished && outcome.verdict == VERDICT_PASS;
    }
    if (outcome.verdict != VERDICT_PASS) {
        struct finding finding = {STATUS_FAIL, BASIS_RECORDS, rules[RULE_RESULT].id, .rule = RULE_RESULT};
        finding_say(&finding, "%s", outcome.cause);
        sampler_found(sampler, finding);
    }
}

/*
 * A loop buffer runs a short loop with no fetches at all, until the loop is left. So calls get shorter while fetch
 * records come too seldom. If a unit that does sample still lags, each call is one iteration, which is no loop at all.
 */
static uint64_t ops_for_a_call(const struct record_cpu *self, uint64_t ops)
{
    const struct ibs_event *event = &self->instance.job.events[UNIT_FETCH];
    const struct sample_buffer *buffer = &self->capture.units[UNIT_FETCH];
    uint64_t next_due = (buffer->count + 1) * event->period * FEW_FETCHES_OPS;
    if (buffer->count >= buffer->capacity || event_filters(event) || self->progress.ops <= next_due) {
        return ops;
    }
    return buffer->count && self->progress.ops > 2 * next_due ? 1 : min_u64(ops, SHORT_CALL_OPS);
}

static uint64_t timed_step(const struct cpu_ops *cpu, void *context, uint64_t ops)
{
    struct record_cpu *self = context;
    uint64_t bytes = self->instance.bytes_moved;
    uint64_t start = cpu->ticks();
    uint64_t done = workload_step(cpu, &self->instance, ops_for_a_call(self, ops));
    self->work_ticks += cpu->ticks() - start;
    self->bytes += self->instance.bytes_moved - bytes;
    return done;
}

static bool observe(void *context, const struct record *record)
{
    struct record_cpu *self = context;
    struct workload_counts *counts = &self->of_workload;
    const struct ibs_cpu *cpu = &self->sampler->ibs;
    const struct op_regs *op = &record->sample->op;
    if (!units[record->unit].samples_ops || record->origin != ORIGIN_PROGRAM) {
        return true;
    }
    if (record->data) {
        counts->placed += op_from_dram(cpu, op) || (record->judged & RULE_BIT(RULE_PROFILER_PHYSICAL));
        counts->from_cache += op_source_valid(cpu, op) && !op_from_dram(cpu, op);
    }
    if (!unit_gives_rip(record->unit)) {
        counts->profiled++;
        return true;
    }
    counts->inside++;
    counts->stores += record->insn && (record->insn->flags & INSN_MARKED) && (op->data3 & OP_DATA3_ST_OP);
    if (record->data) {
        counts->type +=
            (op->data3 & (record->data->type == MEMORY_WC ? OP_DATA3_WC_MEM_ACC : OP_DATA3_UC_MEM_ACC)) != 0;
        counts->pages += op_tlb_bits_valid(cpu, op->data3) &&
                         op_page_code(cpu, op->data3) == (uint64_t)record->data->pages - PAGES_4K;
    }
    return true;
}

bool record_dropped_too_many(const struct record_cpu *self, enum ibs_unit unit)
{
    return self->dropped[unit] > self->capture.units[unit].capacity * DROPS_PER_RECORD + DROPS_SPARE;
}

static void drop_in_software(struct record_cpu *self, enum ibs_unit unit)
{
    struct sample_buffer *buffer = &self->capture.units[unit];
    size_t kept = self->kept[unit];
    for (size_t i = kept; i < buffer->count; i++) {
        if (software_keeps(&self->sampler->ibs, &self->instance.job.events[unit], &buffer->samples[i])) {
            buffer->samples[kept++] = buffer->samples[i];
        }
    }
    self->dropped[unit] += buffer->count - kept;
    self->kept[unit] = buffer->count = kept;
    self->progress.spent |= record_dropped_too_many(self, unit);
}

/* One start and stop of the units. The oracle sees every record, before software drops any. */
static bool sample_once(struct record_cpu *self)
{
    struct plan plan = sampler_plan(self->sampler, &self->request);
    struct capture before = self->capture;
    uint64_t ops_before = self->progress.ops;
    struct outcome outcome = {0};
    capture_fill(self->sampler->cpu, &plan, &self->capture, self->request.work, &self->progress, &outcome);
    struct capture fresh = {
        .nmis = self->capture.nmis - before.nmis,
        .empty = self->capture.empty - before.empty,
        .lost = self->capture.lost - before.lost,
        .late = self->capture.late - before.late,
    };
    FOR_EACH_UNIT (unit) {
        fresh.units[unit].samples = before.units[unit].samples + before.units[unit].count;
        fresh.units[unit].count = self->capture.units[unit].count - before.units[unit].count;
    }
    sampler_judge(self->sampler, &self->request, &fresh, self->progress.ops - ops_before, &self->counts);
    FOR_EACH_UNIT (unit) {
        drop_in_software(self, unit);
    }
    return record_heed(self, &outcome);
}

static void sample_until(struct record_cpu *self, uint64_t end)
{
    self->request.work = (struct work){timed_step, self};
    self->request.observer = (struct observer){observe, self};
    self->progress.deadline_ticks = end;
    do {
        if (!sample_once(self)) {
            return;
        }
        self->finished = capture_full(&self->capture) || self->progress.spent;
    } while (!self->finished && self->sampler->cpu->ticks() < end);
    self->stopped |= !sampler_confirm(self->sampler, &self->request, &self->counts);
}

void record_sample(struct sampler *sampler, void *context)
{
    const struct cpu_ops *cpu = sampler->cpu;
    struct record_step *step = context;
    struct record_cpu *self = &step->by_cpu[cpu->number];
    bool mapped = enter(sampler, step) != NULL;
    if (step->overlaps) {
        barrier_wait(&step->start, cpu);
    }
    uint64_t end = deadline(sampler);
    if (!self->finished) {
        if (mapped) {
            sample_until(self, end);
        }
        __atomic_sub_fetch(&step->unfinished, 1, __ATOMIC_RELAXED);
    }
    struct work work = self->sampled ? (struct work){workload_step, &self->instance} : (struct work){timed_step, self};
    while (mapped && step->overlaps && __atomic_load_n(&step->unfinished, __ATOMIC_RELAXED) && cpu->ticks() < end) {
        work.step(cpu, work.context, BESIDE_OPS);
        cpu->pause();
    }
}

/* The drop test judges the profiler's filters of misses only while it counts cycles. */
static void choose_tested_job(struct record_cpu *self)
{
    self->tested = *self->request.job;
    FOR_EACH_UNIT (unit) {
        struct ibs_event *event = &self->tested.events[unit];
        if (drops_need_cycles(event)) {
            event->cnt_ctl = false;
            event->period = (uint32_t)max_u64(event->period, units[unit].period_default);
        }
    }
}

/* A filter that gave too few records, or passed less than every other tag, may have dropped what it must pass. */
void record_test_filters(struct sampler *sampler, void *step)
{
    struct record_cpu *self = enter(sampler, step);
    if (!self) {
        return;
    }
    struct request request = {&self->tested, {workload_step, &self->instance}, .polled = self->request.polled};
    bool in_doubt = false;
    FOR_EACH_BIT (unit, events_units(self->request.job->events)) {
        const struct ibs_event *event = &self->request.job->events[unit];
        bool fell_short = self->kept[unit] < self->capture.units[unit].capacity;
        request.wanted[unit] = fell_short && self->kept[unit] ? STALL_TEST_RECORDS : DROP_TEST_RECORDS;
        in_doubt |= event_filters(event) && (fell_short || self->progress.last_record_ops[unit] >
                                                               2 * (self->counts.records[unit] + 1) * event->period);
    }
    if (in_doubt) {
        choose_tested_job(self);
        drops_begin(&self->drop_test, &request, false);
        drops_settle(&self->drop_test, sampler, "record.dropped", DROP_TEST_ROUNDS);
    }
    self->finished = true;
}

bool record_is_of_workload(const struct record_cpu *self, enum ibs_unit unit, const struct sample *sample)
{
    const struct ibs_cpu *cpu = &self->sampler->ibs;
    if (units[unit].code_address) {
        return workload_holds(&self->instance, sample_address(cpu, unit, sample));
    }
    return field_is_valid(cpu, units[unit].linear, sample) &&
           window_holds(&self->instance.job.data[0], field_value(cpu, units[unit].linear, sample));
}

/* An instruction may be several ops, of which only one is the store. */
bool record_is_streaming(const struct record_cpu *self, const struct sample *sample)
{
    const struct ibs_cpu *cpu = &self->sampler->ibs;
    if (cpu_has(cpu, CAP_STRMST)) {
        return op_is_streaming(cpu, &sample->op);
    }
    const struct insn *insn = workload_insn_at(&self->instance, sample_address(cpu, UNIT_OP, sample));
    return insn && (insn->flags & INSN_STREAMING) && (sample->op.data3 & OP_DATA3_ST_OP);
}
