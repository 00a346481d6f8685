/* What one check found on one CPU. Judges fill this in and never print. */
#pragma once

#include "lib/check/evidence.h"

/* From best to worst: over several CPUs or rounds, the worst stands. */
enum status {
    STATUS_SKIP,
    STATUS_PASS,
    STATUS_WARN,
    STATUS_ERROR, /* the probe could not run it */
    STATUS_FAIL,
    STATUS_COUNT,
};

#define EXPECTED_SIZE 200
#define FIGURES_SIZE  400
#define CENSUS_SIZE   800

struct finding {
    enum check_kind kind;
    enum status status;
    char expected[EXPECTED_SIZE]; /* empty where the claim says it all */
    char observed[CAUSE_SIZE];    /* or the reason for a skip */

    bool from_driver; /* which names its own suspect */

    const struct program *kernel; /* NULL if there is no record to show */
    struct ibs_cpu ibs;
    enum ibs_unit unit;
    struct sample sample;

    char figures[FIGURES_SIZE]; /* name=value, separated by spaces */
    char census[CENSUS_SIZE];   /* whole lines */
};

static inline struct finding finding_new(enum check_kind kind)
{
    return (struct finding){.kind = kind, .status = STATUS_PASS};
}

/*
 * Each of these keeps the first finding of the worst status. They return false, so that they can end a failed step.
 */

/* The claim does not hold: a rule fails, a trend warns. `format` says what was observed. */
bool finding_broken(struct finding *finding, const char *expected, const char *format, ...) PRINTF_LIKE(3, 4);

/* A failure whatever the kind, such as too few records to judge. */
bool finding_failed(struct finding *finding, const char *expected, const char *format, ...) PRINTF_LIKE(3, 4);

bool finding_skipped(struct finding *finding, const char *format, ...) PRINTF_LIKE(2, 3);

/* What the driver or the firmware reported: UNSUPPORTED is a skip. True, and nothing changes, for a PASS. */
bool finding_take_outcome(struct finding *finding, const struct outcome *outcome);

/* Attaches the offending record, unless the finding has one. */
void finding_show(struct finding *finding, const struct evidence *evidence, const struct sample *sample);

void finding_figure(struct finding *finding, const char *format, ...) PRINTF_LIKE(2, 3);
