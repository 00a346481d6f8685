/* The `record` command. */
#pragma once

#include "lib/cli/command.h"
#include "lib/report/survey.h"

/* Where every kept record also goes: a capture file, raw lines, or both. */
struct record_sink {
    void (*add)(void *context, unsigned cpu, enum ibs_unit unit, const struct sample *sample);
    void *context;
};

struct record_totals {
    struct survey cpus;
    uint64_t kept;
    uint64_t streaming;
};

/* The default run's event: the streaming-store filter where the CPU has it, and a note where it does not. */
struct ibs_event record_default_event(const struct ibs_cpu *cpu, const struct out *out);

/* UNSUPPORTED if the boot CPU lacks a unit or a term. */
bool record_supported(const struct record_options *options, const struct ibs_cpu *cpu, struct outcome *outcome);

struct record_totals record_run(const struct machine *machine, const struct command *command,
                                const struct record_sink *sink, const struct out *out, struct outcome *outcome);
