#include "host/commands/convert.h"

#include "host/commands/commands.h"
#include "lib/base/parse.h"

#include <unistd.h>

struct kernel_job {
    const struct converter *converter;
    struct conversion conversion;
};

static const struct converter *choose(const struct options *options)
{
    static const struct converter *const converters[] = {&perf_converter, &csv_converter, &json_converter};
    struct span output = span_of(options->output);
    for (size_t i = 0; options->format && i < COUNT_OF(converters); i++) {
        if (span_is(span_of(options->format), converters[i]->name)) {
            return converters[i];
        }
    }
    if (options->format) {
        complain("unknown format '%s'; there are perf, csv and json", options->format);
        return NULL;
    }
    if (span_is(output, "-")) {
        complain("convert needs -o FILE, or --format csv or json for standard output");
        return NULL;
    }
    if (span_ends_with(output, ".xml") || span_ends_with(output, ".html")) {
        complain("convert writes perf.data, CSV or JSON; for %s, use junit or html", options->output);
        return NULL;
    }
    if (span_ends_with(output, ".csv")) {
        return &csv_converter;
    }
    return span_ends_with(output, ".json") ? &json_converter : &perf_converter;
}

/* The record that shows a failure is a copy, or comes from no recording at all. */
static void add(void *context, const struct record *record)
{
    struct kernel_job *job = context;
    if (record->origin != ORIGIN_FAILURE) {
        job->converter->add(&job->conversion, record);
        job->conversion.count++;
    }
}

/* Without --raw or -D a log shows only a few records, which must not pass for the whole recording. */
static void note_unlisted(const struct source *source, uint64_t converted)
{
    uint64_t kept = 0;
    foreach(boot, boot, source->boots)
    {
        foreach(step, step, boot->steps)
        {
            kept += step_samples_kept(step);
        }
    }
    if (converted && converted < kept && !source->hints.recording && !source->problem_count) {
        complain("%s: shows only %lu of the %lu records taken; for all, use `record --raw` or the capture on the stick",
                 source->name, converted, kept);
    }
}

bool convert_run(const struct options *options, FILE *file, enum status *status)
{
    struct source source = options_source(options, 0);
    struct kernel_job job = {choose(options), {.source = &source, .file = file}};
    if (!job.converter) {
        return false;
    }
    if (job.converter == &perf_converter && (isatty(fileno(file)) || ftello(file) != 0)) {
        return complain("a perf.data cannot be written to a pipe or a terminal; name a file with -o");
    }
    source.take = add;
    source.context = &job;
    if (source_read(&source) && job.converter->needs_records && !job.conversion.count) {
        source_refuse(&source, "holds no records to convert; `record --raw` and `record -D` print them");
    }
    if (!source.refused && job.converter->end) {
        job.converter->end(&job.conversion);
    }
    if (!source.refused) {
        note_unlisted(&source, job.conversion.count);
    }
    *status = source_status(&source);
    source_free(&source);
    return !source.refused;
}
