/* One input of any kind: a log, a perf.data file, or `label: hex` lines. */
#pragma once

#include "host/log/boot.h"
#include "host/status.h"
#include "lib/decode/decode.h"

enum origin {
    ORIGIN_HEX,     /* `label: hex` lines outside any log */
    ORIGIN_TEXT,    /* perf's lines in a log */
    ORIGIN_FAILURE, /* the record that a failed check shows */
    ORIGIN_RAW,     /* `raw:` lines */
    ORIGIN_CAPTURE, /* perf.data */
};

/* One sample, with all that the input says of it. */
struct record {
    const struct recording *recording;
    const char *machine; /* as on a log's `machine:` line; empty if the input does not say */
    const char *where;   /* routine+offset, or empty */
    enum origin origin;
    unsigned boot; /* these two count from 1 */
    unsigned recording_number;
    enum ibs_unit unit;
    struct sample sample;
    unsigned known_registers; /* one bit for each that the input holds */
    bool has_cpu, has_time, has_data_src;
    unsigned cpu;
    uint64_t data_src; /* as recorded */
};

/* What the command line adds to an input. */
struct hints {
    bool has_caps, has_signature;
    uint32_t caps, signature;
    unsigned boot, recording; /* the only one to read, or 0 for all */
};

struct source {
    /* The caller fills these in, and zeroes the rest. Records are passed on as they are read, and never kept. */
    const char *path;
    struct hints hints;
    void (*take)(void *context, const struct record *record); /* NULL to read only results */
    void *context;

    const char *name;
    struct pool pool;
    LIST_OF(boot) boots;
    uint64_t record_count;
    uint64_t problem_count;
    bool refused; /* reading stopped, and nothing should be made of it */
};

/* Reads all of it, and reports each problem on standard error. False if it was refused. */
bool source_read(struct source *source);

/* The same, but refuses anything that is not a log of the probe. */
bool source_read_log(struct source *source);

void source_free(struct source *source);

enum status source_status(const struct source *source);

/* The rest is for the readers. */

/* Reports why the input cannot be used, and returns false. */
bool source_refuse(struct source *source, const char *format, ...) PRINTF_LIKE(2, 3);

/* Reports damage that reading can go on after. Returns false once so many were shown that it only counts them. */
bool source_problem(struct source *source, const char *text);

void source_deliver(struct source *source, const struct record *record);

/* The CPU to decode for. The input's own values count first, then the hints; 0 stands for one that it lacks. */
struct ibs_cpu source_cpu(const struct source *source, uint32_t signature, uint32_t caps);
