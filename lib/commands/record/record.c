#include "lib/commands/record/record.h"

#include "lib/cli/cpu_list.h"
#include "lib/commands/record/conclude.h"
#include "lib/commands/record/listing.h"
#include "lib/commands/record/outputs.h"
#include "lib/commands/record/results.h"
#include "lib/commands/record/satisfy.h"
#include "lib/commands/record/spread.h"
#include "lib/commands/record/summary.h"

/* The default run shares its serial line with the checks. */
static const struct detail {
    size_t full_records, table_rows, summary_rows;
} brief_detail = {2, 3, 2}, usual_detail = {3, 8, 12};

/* All that outlasts a wave. Too large for a stack. */
struct record_state {
    struct recorder recorder;
    const struct detail *detail;
    struct outputs outputs;
    struct summary summary;
    struct remarks remarks;
    struct cpu_figures *figures; /* by CPU */
    struct cpu_set done;
    bool described;
    uint8_t code[CODE_BYTES_MAX];
};

/* The streaming-store filter where the CPU has it, and a note where it does not. */
static struct ibs_event default_event(const struct ibs_cpu *cpu, const struct out *out)
{
    if (!cpu_has(cpu, CAP_STRMST)) {
        out_text(out, "note: no strmst filter here: sampling all ops, picking streaming stores by RIP\n");
    }
    return (struct ibs_event){
        .unit = UNIT_OP,
        .period = OP_PERIOD_DEFAULT,
        .cnt_ctl = cpu_has(cpu, CAP_OP_CNT),
        .strmst = cpu_has(cpu, CAP_STRMST),
    };
}

struct cpu_set record_cpus(const struct record_options *options, struct cpu_set sampled, const struct board *board)
{
    struct cpu_set loaded = options->load ? cpu_list_set(options->load, board) : (struct cpu_set){0};
    FOR_EACH_CPU (cpu, &loaded) {
        cpu_set_add(&sampled, cpu);
    }
    if (workload_is_share(&options->workload) && options->workload.writer < board->cpu_count) {
        cpu_set_add(&sampled, options->workload.writer);
    }
    return sampled;
}

/* The writer is sampled too, unless a filter may drop all its stores. */
static bool choose_writer(struct recorder *recorder)
{
    struct invocation *run = recorder->run;
    const struct ibs_event *op = &recorder->options.events[UNIT_OP];
    unsigned writer = recorder->options.workload.writer;
    if (writer >= run->machine->board.cpu_count) {
        return outcome_set(&run->outcome, VERDICT_ERROR, "writer= names CPU %u, but this board has only CPUs 0 to %u",
                           writer, run->machine->board.cpu_count - 1);
    }
    cpu_set_remove(&recorder->sampled, writer);
    if (!cpu_set_count(&recorder->sampled)) {
        return outcome_set(&run->outcome, VERDICT_ERROR,
                           "cpu %u cannot be the writer and the only reader; name another with -C", writer);
    }
    if (!op->ldlat && !op->l3missonly) {
        cpu_set_add(&recorder->sampled, writer);
    }
    return true;
}

static bool settle_options(struct record_state *state)
{
    struct recorder *recorder = &state->recorder;
    struct invocation *run = recorder->run;
    struct record_options *options = &recorder->options;
    if (run->command->kind == COMMAND_DEFAULT) {
        options->events[UNIT_OP] = default_event(&run->machine->ibs, run->out);
    }
    for (const struct ibs_event *event = options->events; event < options->events + UNIT_COUNT; event++) {
        if (event->period && !event_supported(event, &run->machine->ibs, &run->outcome)) {
            return false;
        }
    }
    if (workload_is_share(&options->workload) && !choose_writer(recorder)) {
        return false;
    }
    if (options->load && cpu_set_count(&recorder->dispatch.chosen) == cpu_set_count(&recorder->sampled)) {
        return outcome_set(&run->outcome, VERDICT_ERROR, "--load names no CPU but those that are sampled");
    }
    return !*options->workload.path ||
           workload_read_file(&options->workload, state->code, run->machine->storage, &run->outcome);
}

static void print_events(const struct record_options *options, const struct out *out)
{
    for (size_t unit = 0; unit < UNIT_COUNT; unit++) {
        if (options->events[unit].period) {
            char name[EVENT_TEXT_SIZE];
            char line[CAUSE_SIZE];
            text_format(line, sizeof line, "%s period %u%s", event_format(&options->events[unit], name),
                        options->events[unit].period, options->poll ? ", polled" : "");
            out_wrapped(out, "event: ", line);
        }
    }
}

static void describe(struct record_state *state, struct participant *self)
{
    if (!self->sampled || self->outcome.verdict != VERDICT_PASS) {
        return;
    }
    if (!state->described) {
        char text[WORKLOAD_TEXT_SIZE];
        out_wrapped(state->recorder.run->out, "workload: ", workload_format(&self->run.workload, text));
        state->described = true;
    }
    for (size_t unit = 0; unit < UNIT_COUNT; unit++) {
        filter_satisfiable(&self->plan.events[unit], &self->run, &self->outcome);
    }
}

/* Whatever came is shown and saved, even from a CPU that failed or was cut short. */
static void deliver(struct record_state *state, const struct participant *self)
{
    const struct invocation *run = state->recorder.run;
    struct listing listing = {self, run->machine, run->out};
    if (state->recorder.options.dump) {
        listing_print_all(&listing);
    } else if (!state->summary.kept) {
        listing_print_some(&listing, state->detail->full_records, state->detail->table_rows);
    }
    summary_add(&state->summary, self);
    for (enum ibs_unit unit = 0; unit < UNIT_COUNT; unit++) {
        for (size_t i = 0; i < self->kept[unit]; i++) {
            outputs_add(&state->outputs, self->cpu, unit, &self->capture.units[unit].samples[i]);
        }
    }
}

static void record_wave(struct record_state *state, const struct cpu_set *cpus)
{
    struct recorder *recorder = &state->recorder;
    wave_open(recorder, cpus);
    FOR_EACH_CPU (cpu, cpus) {
        describe(state, &recorder->participants[cpu]);
    }
    bool complete = wave_run(recorder, cpus);
    FOR_EACH_CPU (cpu, cpus) {
        struct participant *self = &recorder->participants[cpu];
        if (self->sampled) {
            deliver(state, self);
            results_judge(self, complete, &state->remarks, recorder->run->out);
        }
        state->figures[cpu] = spread_measure(self, recorder->run->machine);
        if (complete || self->outcome.verdict != VERDICT_PASS) {
            cpu_set_add(&state->done, cpu);
        }
    }
    wave_close(recorder, cpus);
}

/* CPUs that were lost at their first visit have their cause already. */
static struct cpu_set gather(struct record_state *state)
{
    struct recorder *recorder = &state->recorder;
    struct cpu_set alive = recorder->dispatch.chosen;
    if (cpu_set_count(&alive) > 1) {
        dispatch_gather(&recorder->dispatch);
    } else if (recorder->run->command->cpus) {
        /* Firmware waits for ever for a CPU that does not wake, so say first which one it is. */
        out_printf(recorder->run->out, "progress: cpu %u\n", cpu_set_next(&alive, 0));
    }
    FOR_EACH_CPU (cpu, &recorder->dispatch.lost) {
        recorder->participants[cpu] = (struct participant){cpu, cpu_set_has(&recorder->sampled, cpu),
                                                           .outcome = recorder->dispatch.ends[cpu].outcome};
        cpu_set_remove(&alive, cpu);
        cpu_set_add(&state->done, cpu);
    }
    return alive;
}

static void record_all(struct record_state *state)
{
    struct recorder *recorder = &state->recorder;
    struct invocation *run = recorder->run;
    print_events(&recorder->options, run->out);
    struct cpu_set alive = gather(state);
    bool together = recorder->dispatch.together;
    if (together) {
        record_wave(state, &alive);
    } else if (recorder->options.load || workload_is_share(&recorder->options.workload)) {
        still_wanted(run->machine, &run->outcome);
        outcome_set(&run->outcome, VERDICT_ERROR, "%s needs its CPUs to run at the same time",
                    recorder->options.load ? "--load" : "share");
    } else {
        FOR_EACH_CPU (cpu, &alive) {
            struct cpu_set alone = {0};
            cpu_set_add(&alone, cpu);
            if (still_wanted(run->machine, &run->outcome)) {
                record_wave(state, &alone);
            }
        }
    }
    remarks_print(&state->remarks, &run->machine->board, run->out, &run->outcome);
    recorder_conclude(recorder, &state->done);
    summary_print(&state->summary, run->machine, state->detail->summary_rows, run->out);
    spread_print(state->figures, &run->machine->board, together, run->out);
    run->streaming_stores = state->summary.streaming;
}

void record_run(struct invocation *run)
{
    const struct machine *machine = run->machine;
    const struct record_options *options = &run->command->record;
    struct record_state *state = machine->allocate(sizeof *state, "the summary", &run->outcome);
    if (!state) {
        return;
    }
    struct recorder *recorder = &state->recorder;
    *recorder = (struct recorder){
        .run = run,
        .options = *options,
        .sampled = run->cpus,
        .dispatch = {machine, run->out, "progress: ", record_cpus(options, run->cpus, &machine->board),
                     .one_at_a_time = run->command->one_at_a_time},
        .participants =
            machine->allocate(machine->board.cpu_count * sizeof(struct participant), "the CPUs", &run->outcome),
    };
    state->detail = run->command->kind == COMMAND_DEFAULT ? &brief_detail : &usual_detail;
    state->figures = machine->allocate(machine->board.cpu_count * sizeof *state->figures, "the CPUs", &run->outcome);
    if (dispatch_open(&recorder->dispatch, &run->outcome) && recorder->participants && state->figures &&
        settle_options(state) &&
        outputs_open(&state->outputs, run, &recorder->options, cpu_set_count(&recorder->sampled))) {
        record_all(state);
        outputs_close(&state->outputs, state->summary.kept > 0);
    }
    dispatch_close(&recorder->dispatch);
    machine->release(state->figures);
    machine->release(recorder->participants);
    machine->release(state);
}
