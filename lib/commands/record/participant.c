#include "lib/commands/record/participant.h"

#include "lib/decode/validity.h"
#include "lib/ibs/filter.h"
#include "lib/ibs/software_filter.h"

#define STEPS_PER_SECOND 4U
#define BESIDE_OPS       16384U

/* With more instructions than this to a fetch, the workload is called in short pieces. */
#define FEW_FETCHES_OPS 128U
#define SHORT_CALL_OPS  512U

/* A filter that passes a quarter of the records takes four times as long, and chance does not make that this. */
#define LONG_FACTOR        20U
#define LONG_SPARE_RECORDS 4U
#define LONG_SPARE_OPS     65536U

/* Software has dropped too much once it has dropped this many records for each that is wanted, and these more. */
#define DROPS_PER_RECORD 64U
#define DROPS_SPARE      256U

/* NULL if its workload cannot be mapped. */
static struct participant *enter(const struct cpu_ops *cpu, struct stage *stage)
{
    struct participant *self = &stage->participants[cpu->number];
    self->ibs = cpu->ibs;
    if (self->sampled) {
        sampler_enter(self->sampler, cpu);
    }
    return workload_map(&self->run, cpu, &self->outcome) ? self : NULL;
}

static uint64_t deadline(const struct cpu_ops *cpu, const struct stage *stage)
{
    return cpu->ticks() + stage->machine->ticks_per_second / STEPS_PER_SECOND;
}

void participant_prepare(const struct cpu_ops *cpu, void *stage)
{
    struct participant *self = enter(cpu, stage);
    for (uint64_t end = deadline(cpu, stage); self && !self->finished && cpu->ticks() < end;) {
        self->finished = workload_prepare(&self->run, cpu);
    }
}

void participant_verify(const struct cpu_ops *cpu, void *stage)
{
    struct participant *self = enter(cpu, stage);
    struct outcome outcome = {0};
    for (uint64_t end = deadline(cpu, stage); self && !self->finished && cpu->ticks() < end;) {
        self->finished = workload_verify(&self->run, cpu, &outcome);
        self->verified = self->finished && outcome.verdict == VERDICT_PASS;
        outcome_merge(&self->outcome, &outcome);
    }
}

/* A loop buffer runs a short loop with no fetches at all, until the loop is left. */
static bool lacks_fetches(const struct participant *self)
{
    const struct ibs_event *event = &self->plan.events[UNIT_FETCH];
    const struct sample_buffer *buffer = &self->capture.units[UNIT_FETCH];
    return buffer->count < buffer->capacity && !event_is_filtered(event) &&
           self->progress.ops > (buffer->count + 1) * event->period * FEW_FETCHES_OPS;
}

static uint64_t timed_step(const struct cpu_ops *cpu, void *context, uint64_t ops)
{
    struct participant *self = context;
    uint64_t bytes = self->run.bytes_moved;
    uint64_t start = cpu->ticks();
    uint64_t done = workload_step(cpu, &self->run, lacks_fetches(self) ? min_u64(ops, SHORT_CALL_OPS) : ops);
    self->work_ticks += cpu->ticks() - start;
    self->bytes += self->run.bytes_moved - bytes;
    return done;
}

static bool shows_page_size(const struct ibs_cpu *cpu, uint64_t data3, enum page_size pages)
{
    return op_tlb_bits_valid(cpu, data3) && op_page_code(cpu, data3) == (uint64_t)pages - PAGES_4K;
}

static bool observe(void *context, const struct record *record)
{
    struct participant *self = context;
    const struct op_regs *op = &record->sample->op;
    if (record->unit != UNIT_OP || record->origin != ORIGIN_PROGRAM) {
        return true;
    }
    self->shown.inside++;
    self->shown.stores += record->insn && (record->insn->flags & INSN_MARKED) && (op->data3 & OP_DATA3_ST_OP);
    if (record->data) {
        uint64_t flag = record->data->type == MEMORY_WC ? OP_DATA3_WC_MEM_ACC : OP_DATA3_UC_MEM_ACC;
        bool has_source = op_source_valid(&self->ibs, op) && op_data_source(&self->ibs, op->data2) != SOURCE_NONE;
        self->shown.from_dram += op_from_dram(&self->ibs, op);
        self->shown.from_cache += has_source && !op_from_dram(&self->ibs, op);
        self->shown.type += (op->data3 & flag) != 0;
        self->shown.pages += shows_page_size(&self->ibs, op->data3, record->data->pages);
    }
    return true;
}

static void drop_in_software(struct participant *self, enum ibs_unit unit)
{
    struct sample_buffer *buffer = &self->capture.units[unit];
    size_t kept = self->kept[unit];
    for (size_t i = kept; i < buffer->count; i++) {
        if (software_keeps(&self->ibs, &self->plan.events[unit], &buffer->samples[i])) {
            buffer->samples[kept++] = buffer->samples[i];
        }
    }
    self->dropped[unit] += buffer->count - kept;
    self->kept[unit] = buffer->count = kept;
    self->progress.spent |= self->dropped[unit] > buffer->capacity * DROPS_PER_RECORD + DROPS_SPARE;
}

/* One start and stop of the units. The oracle sees every record, before software drops any. */
static bool sample_once(struct participant *self, const struct cpu_ops *cpu, const struct request *request)
{
    struct capture before = self->capture;
    bool ran = capture_fill(cpu, &self->plan, &self->capture, request->work, &self->progress, &self->outcome);
    struct capture fresh = {
        .nmis = self->capture.nmis - before.nmis,
        .lost = self->capture.lost - before.lost,
        .late = self->capture.late - before.late,
    };
    for (enum ibs_unit unit = 0; unit < UNIT_COUNT; unit++) {
        fresh.units[unit].samples = before.units[unit].samples + before.units[unit].count;
        fresh.units[unit].count = self->capture.units[unit].count - before.units[unit].count;
    }
    sampler_judge(self->sampler, request, &fresh, &(struct yield){0});
    for (enum ibs_unit unit = 0; unit < UNIT_COUNT; unit++) {
        drop_in_software(self, unit);
    }
    return ran;
}

static void sample_until(struct participant *self, const struct cpu_ops *cpu, uint64_t end)
{
    struct request request = {&self->run.job, self->plan, {timed_step, self}, .observe = observe, .observer = self};
    self->progress.deadline_ticks = end;
    do {
        if (!sample_once(self, cpu, &request)) {
            return;
        }
        self->finished = capture_full(&self->capture) || self->progress.spent;
    } while (!self->finished && cpu->ticks() < end);
    sampler_confirm(self->sampler, &request, &(struct yield){0}, &self->outcome);
}

void participant_sample(const struct cpu_ops *cpu, void *context)
{
    struct stage *stage = context;
    struct participant *self = &stage->participants[cpu->number];
    bool mapped = enter(cpu, stage) != NULL;
    if (stage->overlaps) {
        barrier_wait(&stage->start, cpu);
    }
    uint64_t end = deadline(cpu, stage);
    if (!self->finished) {
        if (mapped) {
            sample_until(self, cpu, end);
        }
        __atomic_sub_fetch(&stage->sampling, 1, __ATOMIC_RELAXED);
    }
    struct work work = self->sampled ? (struct work){workload_step, &self->run} : (struct work){timed_step, self};
    while (mapped && stage->overlaps && __atomic_load_n(&stage->sampling, __ATOMIC_RELAXED) && cpu->ticks() < end) {
        work.step(cpu, work.context, BESIDE_OPS);
        cpu->pause();
    }
}

/* Each step starts the unit anew, so on a slow machine one that stalls can still fill its buffer. */
bool participant_took_long(const struct participant *participant, uint64_t ops_per_record)
{
    uint64_t records = participant->kept[UNIT_OP] + participant->dropped[UNIT_OP] + LONG_SPARE_RECORDS;
    return participant->run.kernel->insn_count && !participant->capture.lost &&
           participant->progress.last_record_ops[UNIT_OP] > records * ops_per_record * LONG_FACTOR + LONG_SPARE_OPS;
}

bool participant_needs_control(const struct participant *participant, enum ibs_unit unit)
{
    const struct ibs_event *event = &participant->plan.events[unit];
    return (event_is_filtered(event) || software_filters(event)) &&
           (participant->kept[unit] < participant->capture.units[unit].capacity ||
            (unit == UNIT_OP && participant->kept[unit] && participant_took_long(participant, event->period)));
}

static bool count_control(void *context, const struct record *record)
{
    struct participant *self = context;
    const struct ibs_event *event = &self->plan.events[record->unit];
    self->controls[record->unit].records++;
    self->controls[record->unit].passing +=
        filter_must_pass(&self->ibs, event, record->sample) && software_keeps(&self->ibs, event, record->sample);
    return true;
}

void participant_take_controls(const struct cpu_ops *cpu, void *stage)
{
    struct participant *self = enter(cpu, stage);
    for (enum ibs_unit unit = 0; self && unit < UNIT_COUNT; unit++) {
        const struct ibs_event *event = &self->plan.events[unit];
        struct request request = {&self->run.job, .plan.delivery = self->plan.delivery,
                                  .work = {workload_step, &self->run}, .observe = count_control, .observer = self};
        request.plan.events[unit] = (struct ibs_event){unit, event->period, .cnt_ctl = event->cnt_ctl};
        request.wanted[unit] = CONTROL_RECORDS;
        if (participant_needs_control(self, unit)) {
            struct yield yield;
            sampler_run(self->sampler, &request, &yield, &self->outcome);
            self->controls[unit].ops = yield.ops;
        }
        self->finished = true;
    }
}

/* An instruction may be several ops, of which only one is the store. */
bool participant_is_streaming(const struct participant *participant, const struct sample *sample)
{
    if (cpu_has(&participant->ibs, CAP_STRMST)) {
        return op_is_streaming(&participant->ibs, &sample->op);
    }
    const struct insn *insn = workload_insn_at(&participant->run, sample_address(&participant->ibs, UNIT_OP, sample));
    return insn && (insn->flags & INSN_STREAMING) && (sample->op.data3 & OP_DATA3_ST_OP);
}
