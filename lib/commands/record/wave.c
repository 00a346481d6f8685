#include "lib/commands/record/wave.h"

#include "lib/base/text.h"

#define PROGRESS_SECONDS 2U

/* A default buffer is halved at most this often. That of --load needs no more than a fraction, as it skips the caches.
 */
#define HALVINGS_MAX      9U
#define HALVINGS_FOR_LOAD 4U

/* Beyond this much cache, counted once for each CPU, CPUs that share one fill it together. */
#define CACHE_BYTES_APART GIB

static unsigned halvings_for(const struct recorder *recorder)
{
    const struct board *board = &recorder->run->machine->board;
    const struct cpu_set *cpus = &recorder->sampled;
    unsigned fewest = recorder->dispatch.together ? CPUS_MAX : 1;
    FOR_EACH_CPU (cpu, cpus) {
        unsigned sharers = 0;
        for (unsigned other = cpu_set_next(cpus, 0); other < CPUS_MAX && sharers < fewest;
             other = cpu_set_next(cpus, other + 1)) {
            sharers += board->cpus[other].ccx_id == board->cpus[cpu].ccx_id;
        }
        fewest = sharers;
    }
    unsigned halvings = 0;
    while (fewest >> (halvings + 1) && cpu_set_count(cpus) * board->cache_bytes >> halvings > CACHE_BYTES_APART) {
        halvings++;
    }
    return halvings;
}

static void open_sampler(const struct recorder *recorder, struct participant *self)
{
    const struct machine *machine = recorder->run->machine;
    const struct record_options *options = &recorder->options;
    self->sampler = machine->allocate(sizeof *self->sampler, "the samples", &self->outcome);
    struct sample *samples =
        machine->allocate(options->samples * sizeof *samples, "the samples; lower -n", &self->outcome);
    self->capture.units[UNIT_FETCH].samples = samples;
    if (!self->sampler || !samples) {
        return;
    }
    self->plan = (struct plan){{options->events[UNIT_OP], options->events[UNIT_FETCH]},
                               options->poll ? DELIVERY_POLLED : DELIVERY_NMI,
                               recorder->run->command->seed + self->cpu};
    self->sampler->machine = machine;
    self->sampler->cpu_count = cpu_set_count(&recorder->sampled);
    self->sampler->random = self->plan.seed;
    size_t fetches = options->events[UNIT_OP].period ? options->samples / 2 : options->samples;
    fetches = options->events[UNIT_FETCH].period ? fetches : 0;
    self->capture.units[UNIT_FETCH].capacity = fetches;
    self->capture.units[UNIT_OP] = (struct sample_buffer){samples + fetches, .capacity = options->samples - fetches};
}

/* False if it lacks memory that a smaller default might leave it. */
static bool open_workload(struct recorder *recorder, unsigned cpu, unsigned halvings, struct outcome *outcome)
{
    const struct machine *machine = recorder->run->machine;
    struct participant *self = &recorder->participants[cpu];
    struct workload workload = recorder->options.workload;
    bool shares = workload_is_share(&workload);
    if (!self->sampled && !(shares && cpu == workload.writer)) {
        workload_parse(NULL, 0, &workload, outcome);
    } else if (shares && cpu != workload.writer) {
        outcome_merge(outcome, &recorder->participants[workload.writer].outcome);
        if (outcome->verdict == VERDICT_PASS) {
            workload_join(&self->run, &recorder->participants[workload.writer].run, machine, cpu);
        }
        return true;
    }
    workload.halvings = self->sampled ? halvings : (unsigned)max_u64(halvings, HALVINGS_FOR_LOAD);
    return workload_open(&self->run, &workload, machine, cpu, outcome) || outcome->verdict != VERDICT_ERROR ||
           workload.bytes || halvings >= HALVINGS_MAX;
}

static bool open_workloads(struct recorder *recorder, struct cpu_set cpus, unsigned halvings)
{
    unsigned cpu =
        workload_is_share(&recorder->options.workload) ? recorder->options.workload.writer : cpu_set_next(&cpus, 0);
    for (; cpu < CPUS_MAX; cpu = cpu_set_next(&cpus, 0)) {
        struct outcome outcome = {0};
        if (!open_workload(recorder, cpu, halvings, &outcome)) {
            return false;
        }
        outcome_merge(&recorder->participants[cpu].outcome, &outcome);
        cpu_set_remove(&cpus, cpu);
    }
    return true;
}

void wave_open(struct recorder *recorder, const struct cpu_set *cpus)
{
    const struct machine *machine = recorder->run->machine;
    FOR_EACH_CPU (cpu, cpus) {
        struct participant *self = &recorder->participants[cpu];
        self->cpu = cpu;
        self->sampled = cpu_set_has(&recorder->sampled, cpu);
        if (self->sampled) {
            open_sampler(recorder, self);
        }
    }
    for (unsigned halvings = halvings_for(recorder); !open_workloads(recorder, *cpus, halvings); halvings++) {
        FOR_EACH_CPU (cpu, cpus) {
            workload_close(&recorder->participants[cpu].run, machine);
        }
    }
}

void wave_close(struct recorder *recorder, const struct cpu_set *cpus)
{
    const struct machine *machine = recorder->run->machine;
    FOR_EACH_CPU (cpu, cpus) {
        struct participant *self = &recorder->participants[cpu];
        workload_close(&self->run, machine);
        machine->release(self->capture.units[UNIT_FETCH].samples);
        machine->release(self->sampler);
    }
}

static void take_end(struct participant *self, const struct step_end *end)
{
    uint64_t offset;
    if (end->fault_rip && workload_code_offset(end->fault_rip, &offset)) {
        outcome_set(&self->outcome, VERDICT_ERROR, "%s faulted at offset 0x%lx%s: %s", self->run.workload.path, offset,
                    offset < self->run.kernel->code_bytes ? "" : ", past its end", end->outcome.cause);
    }
    outcome_merge(&self->outcome, &end->outcome);
}

static void print_progress(const struct recorder *recorder, const struct cpu_set *cpus, const char *doing)
{
    const struct out *out = recorder->run->out;
    size_t kept = 0;
    size_t wanted = 0;
    FOR_EACH_CPU (cpu, cpus) {
        const struct participant *self = &recorder->participants[cpu];
        kept += self->kept[UNIT_OP] + self->kept[UNIT_FETCH];
        wanted += self->sampled ? recorder->options.samples : 0;
    }
    if (cpu_set_count(cpus) == 1) {
        out_printf(out, "progress: cpu %u, ", cpu_set_next(cpus, 0));
    } else {
        out_printf(out, "progress: %u CPUs, ", cpu_set_count(cpus));
    }
    if (doing) {
        out_printf(out, "%s\n", doing);
    } else {
        out_printf(out, "%zu of %zu samples\n", kept, wanted);
    }
}

struct stage_kind {
    void (*body)(const struct cpu_ops *cpu, void *stage);
    bool (*concerns)(const struct participant *participant); /* NULL for all */
    const char *doing;                                       /* NULL for sampling */
};

/* Repeats the step until every CPU has finished or failed. */
static bool run_stage(struct recorder *recorder, const struct cpu_set *cpus, const struct stage_kind *kind)
{
    const struct machine *machine = recorder->run->machine;
    FOR_EACH_CPU (cpu, cpus) {
        recorder->participants[cpu].finished = kind->concerns && !kind->concerns(&recorder->participants[cpu]);
    }
    for (uint64_t shown = machine->ticks();;) {
        struct stage stage = {machine, recorder->participants, .overlaps = !kind->doing && cpu_set_count(cpus) > 1};
        struct cpu_set active = {0};
        FOR_EACH_CPU (cpu, cpus) {
            const struct participant *self = &recorder->participants[cpu];
            if (self->outcome.verdict == VERDICT_PASS && (!self->finished || stage.overlaps)) {
                cpu_set_add(&active, cpu);
                stage.sampling += !self->finished;
            }
        }
        if (!stage.sampling) {
            return true;
        }
        if (!still_wanted(machine, &recorder->run->outcome)) {
            return false;
        }
        if (machine->ticks() - shown >= PROGRESS_SECONDS * machine->ticks_per_second) {
            shown = machine->ticks();
            print_progress(recorder, cpus, kind->doing);
        }
        stage.start = (struct barrier){cpu_set_count(&active), .ticks_per_second = machine->ticks_per_second};
        dispatch_step(&recorder->dispatch, &(struct step){&active, kind->body, .context = &stage});
        FOR_EACH_CPU (cpu, &active) {
            take_end(&recorder->participants[cpu], &recorder->dispatch.ends[cpu]);
        }
    }
}

static bool is_sampled(const struct participant *participant)
{
    return participant->sampled;
}

static bool needs_controls(const struct participant *participant)
{
    return participant_needs_control(participant, UNIT_OP) || participant_needs_control(participant, UNIT_FETCH);
}

bool wave_run(struct recorder *recorder, const struct cpu_set *cpus)
{
    static const struct stage_kind stages[] = {
        {participant_prepare, NULL, "preparing the buffer"},
        {participant_sample, is_sampled, NULL},
        {participant_take_controls, needs_controls, "sampling without the filter"},
        {participant_verify, NULL, "verifying the buffer"},
    };
    bool wanted = true;
    for (size_t i = 0; wanted && i < COUNT_OF(stages); i++) {
        wanted = run_stage(recorder, cpus, &stages[i]);
    }
    return wanted;
}
