/* The command line. */
#pragma once

#include "host/source.h"

#include <stdio.h>

#define INPUTS_MAX 256

/* One bit for each option that not every command takes. */
#define TAKES_CPU       (1U << 0)
#define TAKES_VERBOSE   (1U << 1)
#define TAKES_FORMAT    (1U << 2)
#define TAKES_THRESHOLD (1U << 3)
#define TAKES_RECORDING (1U << 4)

struct options {
    const struct subcommand *subcommand; /* NULL after --help or --version, which are answered at once */
    const char *inputs[INPUTS_MAX];
    size_t input_count;
    unsigned boots[INPUTS_MAX]; /* one for all the inputs, or one for each */
    size_t boot_count;
    const char *output;
    const char *format; /* NULL to go by the output's name */
    struct hints hints;
    unsigned threshold_percent;
    bool verbose;
};

struct subcommand {
    const char *name;
    bool (*run)(const struct options *options, FILE *file, enum status *status);
    unsigned takes;
    size_t inputs_min, inputs_max;
};

/* Says what is wrong, if anything is. */
bool options_parse(struct options *options, int argc, char **argv);

/* The input at `index`, ready for source_read. */
struct source options_source(const struct options *options, size_t index);
