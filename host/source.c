#include "host/source.h"

#include "host/capture/capture.h"
#include "host/log/log.h"

#include <errno.h>
#include <string.h>

#define PROBLEMS_SHOWN 20
#define ZEN6_SIGNATURE 0x00B50F00U

static const struct {
    const char *magic;
    const char *advice;
} unreadable_kinds[] = {
    {"\x1F\x8B", "is compressed; pipe it through zcat"},
    {"\xFD\x37zXZ", "is compressed; pipe it through xzcat"},
    {"\x28\xB5\x2F\xFD", "is compressed; pipe it through zstdcat"},
    {"PK\x03\x04", "is a zip archive; unpack it first"},
    {"2ELIFREP", "is the perf.data of a big-endian machine, which has no IBS"},
};

bool source_refuse(struct source *source, const char *format, ...)
{
    char text[CAUSE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    text_vformat(text, sizeof text, format, arguments);
    va_end(arguments);
    if (!source->refused) {
        complain("%s: %s", source->name, text);
    }
    source->refused = true;
    return false;
}

bool source_problem(struct source *source, const char *text)
{
    bool shown = ++source->problem_count <= PROBLEMS_SHOWN;
    if (shown) {
        complain("%s: %s", source->name, text);
    }
    return shown;
}

void source_deliver(struct source *source, const struct record *record)
{
    unsigned wanted = source->hints.recording;
    if (wanted && (record->recording_number != wanted || record->origin == ORIGIN_FAILURE)) {
        return;
    }
    source->record_count++;
    if (source->take) {
        source->take(source->context, record);
    }
}

struct ibs_cpu source_cpu(const struct source *source, uint32_t signature, uint32_t caps)
{
    const struct hints *hints = &source->hints;
    bool has_caps = caps || hints->has_caps;
    caps = caps ? caps : hints->caps;
    signature = signature ? signature : hints->signature;
    if (!signature && (!has_caps || (caps & CAP_STRMST))) {
        signature = ZEN6_SIGNATURE;
    }
    if (!has_caps) {
        struct ibs_cpu without_caps = ibs_cpu_from_caps(signature, 0);
        caps = ibs_cpu_missing_caps(&without_caps);
    }
    return ibs_cpu_from_caps(signature, caps);
}

static void read_by_kind(struct source *source, struct input *input)
{
    for (size_t i = 0; i < COUNT_OF(unreadable_kinds); i++) {
        if (input_starts_with(input, unreadable_kinds[i].magic)) {
            source_refuse(source, "%s", unreadable_kinds[i].advice);
            return;
        }
    }
    if (!input->head_bytes) {
        source_refuse(source, "is empty");
    } else if (input_starts_with(input, "PERFILE2")) {
        capture_read(source, input);
    } else {
        log_read(source, input);
    }
}

bool source_read(struct source *source)
{
    struct input input;
    source->name = strcmp(source->path, "-") == 0 ? "standard input" : source->path;
    if (!input_open(&input, source->path)) {
        return source_refuse(source, "cannot read: %s", strerror(errno));
    }
    read_by_kind(source, &input);
    if (ferror(input.file)) {
        source_refuse(source, "cannot read: %s", strerror(errno));
    }
    if (source->hints.recording && !source->record_count) {
        source_refuse(source, "has no recording %u", source->hints.recording);
    }
    input_close(&input);
    if (source->problem_count > PROBLEMS_SHOWN) {
        complain("%s: %lu more problems are not shown", source->name, source->problem_count - PROBLEMS_SHOWN);
    }
    return !source->refused;
}

bool source_read_log(struct source *source)
{
    if (source_read(source) && !source->boots.first) {
        source_refuse(source, "is a perf.data and no log, so it has no results; use decode or convert");
    }
    return !source->refused;
}

void source_free(struct source *source)
{
    pool_free(&source->pool);
}

enum status source_status(const struct source *source)
{
    enum status status = source->refused || source->problem_count ? STATUS_UNREADABLE : STATUS_PASS;
    foreach (boot, boot, source->boots) {
        status = status_worse(status, boot_status(boot));
    }
    return status;
}
