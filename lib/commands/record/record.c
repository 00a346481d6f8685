#include "lib/commands/record/record.h"

#include "lib/commands/record/judge.h"
#include "lib/commands/record/listing.h"
#include "lib/commands/record/summary.h"
#include "lib/ibs/filter.h"

/* The default run shares 8 KB of serial line with the checks. */
static const struct detail {
    size_t full_records, table_rows, summary_rows;
} brief_detail = {2, 3, 2}, usual_detail = {3, 8, 12};

/* Enough to show whether a filter had anything to pass. */
#define CONTROL_SAMPLES 64U

struct recorder {
    const struct machine *machine;
    const struct command *command;
    const struct record_sink *sink;
    const struct out *out;
    const struct detail *detail;
    struct summary *summary;
    struct sample *samples; /* one CPU's, then a control's */
    bool described;
    bool listed;
    bool offender_shown;
};

struct ibs_event record_default_event(const struct ibs_cpu *cpu, const struct out *out)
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

bool record_supported(const struct record_options *options, const struct ibs_cpu *cpu, struct outcome *outcome)
{
    for (size_t unit = 0; unit < UNIT_COUNT; unit++) {
        if (options->events[unit].period && !event_supported(&options->events[unit], cpu, outcome)) {
            return false;
        }
    }
    return true;
}

static struct take new_take(const struct recorder *recorder, unsigned cpu, struct workload_run *run)
{
    const struct record_options *options = &recorder->command->record;
    struct take take = {
        .machine = recorder->machine,
        .out = recorder->out,
        .cpu = cpu,
        .plan = {{options->events[UNIT_OP], options->events[UNIT_FETCH]},
                 options->poll ? DELIVERY_POLLED : DELIVERY_NMI,
                 recorder->command->seed + cpu},
        .run = run,
    };
    size_t fetches = options->events[UNIT_OP].period ? options->samples / 2 : options->samples;
    fetches = options->events[UNIT_FETCH].period ? fetches : 0;
    take.capture.units[UNIT_FETCH] = (struct sample_buffer){.samples = recorder->samples, .capacity = fetches};
    take.capture.units[UNIT_OP] =
        (struct sample_buffer){.samples = recorder->samples + fetches, .capacity = options->samples - fetches};
    return take;
}

static void show_offender(struct recorder *recorder, const struct take *take, struct offender offender)
{
    if (offender.sample && !recorder->offender_shown) {
        recorder->offender_shown = true;
        out_text(recorder->out, "note: this record breaks a rule\n");
        listing_print_record(take, offender.unit, offender.sample);
    }
}

/* Rejections leave no trace, so only the same work without the filter can tell whose fault too few records are. */
static void explain_shortfall(struct recorder *recorder, const struct take *take, enum ibs_unit unit,
                              struct outcome *outcome)
{
    const struct ibs_event *event = &take->plan.events[unit];
    if (!event_is_filtered(event)) {
        judge_shortfall(take, unit, NULL, outcome);
        return;
    }
    struct take control = {.machine = take->machine, .out = take->out, .cpu = take->cpu, .run = take->run};
    control.plan.delivery = take->plan.delivery;
    control.plan.events[unit] = (struct ibs_event){.unit = unit, .period = event->period, .cnt_ctl = event->cnt_ctl};
    control.capture.units[unit].samples = recorder->samples + recorder->command->record.samples;
    control.capture.units[unit].capacity = CONTROL_SAMPLES;
    if (take_sample(&control, outcome)) {
        show_offender(recorder, &control, judge_records(&control, outcome));
        judge_shortfall(take, unit, &control, outcome);
    }
}

static void judge(struct recorder *recorder, const struct take *take, struct outcome *outcome)
{
    show_offender(recorder, take, judge_records(take, outcome));
    for (enum ibs_unit unit = 0; unit < UNIT_COUNT && outcome->verdict == VERDICT_PASS; unit++) {
        const struct sample_buffer *buffer = &take->capture.units[unit];
        if (buffer->count < buffer->capacity) {
            explain_shortfall(recorder, take, unit, outcome);
        } else if (unit == UNIT_OP && buffer->count && workload_is_stream(&take->run->workload)) {
            judge_stores_seen(take, outcome);
        }
    }
}

/* Whatever came is shown and saved, even from a take that failed or was cut short. */
static void deliver(struct recorder *recorder, const struct take *take, bool verified)
{
    if (recorder->command->record.dump) {
        listing_print_all(take);
    } else if (!recorder->listed) {
        listing_print_some(take, recorder->detail->full_records, recorder->detail->table_rows);
    }
    summary_add(recorder->summary, take, verified);
    recorder->listed = recorder->summary->kept > 0;
    for (enum ibs_unit unit = 0; unit < UNIT_COUNT; unit++) {
        for (size_t i = 0; i < take->capture.units[unit].count; i++) {
            recorder->sink->add(recorder->sink->context, take->cpu, unit, &take->capture.units[unit].samples[i]);
        }
    }
}

static bool describe(struct recorder *recorder, const struct workload_run *run, struct outcome *outcome)
{
    if (!recorder->described) {
        char text[WORKLOAD_TEXT_SIZE];
        out_wrapped(recorder->out, "workload: ", workload_format(&run->workload, text));
        recorder->described = true;
    }
    const struct ibs_event *events = recorder->command->record.events;
    return judge_satisfiable(&events[UNIT_OP], run, outcome) && judge_satisfiable(&events[UNIT_FETCH], run, outcome);
}

static void record_cpu(void *context, unsigned cpu, char *agreed, struct outcome *outcome)
{
    struct recorder *recorder = context;
    struct workload_run run;
    if (!workload_open(&run, &recorder->command->record.workload, recorder->machine, cpu, outcome)) {
        return;
    }
    struct take take = new_take(recorder, cpu, &run);
    if (describe(recorder, &run, outcome) && take_prepare(&take, outcome)) {
        bool sampled = take_sample(&take, outcome);
        deliver(recorder, &take, sampled && take_verify(&take, outcome));
        if (sampled && still_wanted(recorder->machine, outcome)) {
            judge(recorder, &take, outcome);
        }
    }
    text_format(agreed, CAUSE_SIZE, "with %u samples each", recorder->command->record.samples);
    workload_close(&run, recorder->machine);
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

struct record_totals record_run(const struct machine *machine, const struct command *command,
                                const struct record_sink *sink, const struct out *out, struct outcome *outcome)
{
    struct recorder recorder = {
        .machine = machine,
        .command = command,
        .sink = sink,
        .out = out,
        .detail = command->kind == COMMAND_DEFAULT ? &brief_detail : &usual_detail,
        .summary = machine->allocate(sizeof(struct summary), "the summary", outcome),
        .samples = machine->allocate((command->record.samples + CONTROL_SAMPLES) * sizeof(struct sample),
                                     "the samples; lower -n", outcome),
    };
    struct record_totals totals = {0};
    if (recorder.summary && recorder.samples) {
        print_events(&command->record, out);
        totals.cpus = survey_cpus(machine, command->cpus, record_cpu, &recorder, out, outcome);
        totals.kept = recorder.summary->kept;
        totals.streaming = recorder.summary->streaming;
        summary_print(recorder.summary, machine, recorder.detail->summary_rows, out);
    }
    machine->release(recorder.samples);
    machine->release(recorder.summary);
    return totals;
}
