#include "lib/commands/record/outputs.h"

#include "lib/base/text.h"
#include "lib/commands/record/record.h"
#include "lib/format/perf_writer.h"
#include "lib/format/raw_writer.h"

struct capture_outputs {
    const struct machine *machine;
    const struct out *out;
    struct recording recording;
    const char *path; /* NULL if there is no file */
    struct outcome saving;
    struct perf_writer perf;
    bool raw_wanted;
    struct raw_writer raw;
};

static void describe_recording(struct recording *recording, const struct machine *machine,
                               const struct identity *identity, const struct command *command)
{
    *recording = (struct recording){
        .cpu = machine->ibs,
        .virtual_machine = identity->virtual_machine,
        .events = {command->record.events[UNIT_OP], command->record.events[UNIT_FETCH]},
        .cpu_count = machine->board.cpu_count,
        .board = &machine->board,
        .ticks_per_second = machine->ticks_per_second,
        .image = machine->image,
        .command = command->text,
    };
    memcpy(recording->vendor, identity->words.vendor, VENDOR_SIZE);
    memcpy(recording->brand, identity->brand, BRAND_SIZE);
    memcpy(recording->hypervisor, identity->hypervisor, VENDOR_SIZE);
    memcpy(recording->build_id, identity->build_id, BUILD_ID_BYTES);
}

static bool write_to_file(void *context, uint64_t offset, const void *data, size_t bytes)
{
    struct capture_outputs *outputs = context;
    return outputs->machine->storage->write_at(offset, data, bytes, &outputs->saving);
}

static void add_sample(void *context, unsigned cpu, enum ibs_unit unit, const struct sample *sample)
{
    struct capture_outputs *outputs = context;
    if (outputs->path) {
        perf_writer_add(&outputs->perf, cpu, unit, sample);
    }
    if (outputs->raw_wanted && !outputs->machine->aborted()) {
        raw_writer_add(&outputs->raw, cpu, unit, sample);
    }
}

static void open_file(struct capture_outputs *outputs, const struct record_options *options)
{
    const char *path = options->output ? options->output : outputs->machine->storage->result_path(".data");
    if (path && outputs->machine->storage->create(path, options->overwrite, &outputs->saving)) {
        outputs->path = path;
        perf_writer_begin(&outputs->perf, (struct sink){write_to_file, outputs}, &outputs->recording);
    }
}

static void close_file(struct capture_outputs *outputs, bool has_samples)
{
    if (has_samples && perf_writer_end(&outputs->perf) && outputs->machine->storage->finish(&outputs->saving)) {
        out_wrapped(outputs->out, "saved: ", outputs->path);
    }
    outputs->machine->storage->discard();
}

static struct record_totals capture_record(const struct machine *machine, const struct identity *identity,
                                           const struct command *command, const struct out *out,
                                           struct outcome *outcome)
{
    const struct record_options *options = &command->record;
    struct record_totals totals = {0};
    struct capture_outputs *outputs = machine->allocate(sizeof *outputs, "the capture", outcome);
    if (!outputs) {
        return totals;
    }
    outputs->machine = machine;
    outputs->out = out;
    describe_recording(&outputs->recording, machine, identity, command);
    open_file(outputs, options);
    outputs->raw_wanted = options->raw;
    if (outputs->path || !options->output) {
        if (options->raw) {
            raw_writer_begin(&outputs->raw, outputs->out, &outputs->recording);
        }
        totals = record_run(machine, command, &(struct record_sink){add_sample, outputs}, outputs->out, outcome);
        if (options->raw && still_wanted(machine, outcome)) {
            raw_writer_end(&outputs->raw);
        }
    }
    if (outputs->path) {
        close_file(outputs, totals.kept > 0);
    }
    if (options->output) {
        outcome_merge(outcome, &outputs->saving);
    } else {
        out_wrapped(outputs->out, "note: ", outputs->saving.cause);
    }
    machine->release(outputs);
    return totals;
}

void record_with_outputs(struct invocation *run)
{
    struct command command = *run->command;
    if (command.kind == COMMAND_DEFAULT) {
        command.record.events[UNIT_OP] = record_default_event(&run->machine->ibs, run->out);
    }
    if (!record_supported(&command.record, &run->machine->ibs, &run->outcome)) {
        return;
    }
    struct record_totals totals = capture_record(run->machine, run->identity, &command, run->out, &run->outcome);
    run->streaming_stores = totals.streaming;
    if (totals.cpus.asked) {
        text_format(run->detail, sizeof run->detail, "%u of %u CPUs", totals.cpus.passed, totals.cpus.asked);
    }
}
