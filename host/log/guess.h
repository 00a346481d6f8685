/* What a saved line within a boot most likely is: the probe's, the rest of a wrapped one, or chatter. */
#pragma once

#include "host/log/block.h"
#include "host/log/prefix.h"

/* A logger may add its prefix before or after a terminal wraps the line, so lines are measured both ways. */
enum measure {
    WITH_PREFIX,
    WITHOUT_PREFIX,
    MEASURE_COUNT,
};

/* All zero at the start of a boot. */
struct guesser {
    struct prefix prefix;
    size_t widest[MEASURE_COUNT]; /* of the probe's lines: the terminal is at least this wide */
    size_t last[MEASURE_COUNT];   /* the width of the line before, or 0 if it cannot go on */
    size_t room;                  /* for more of it */
    bool after_blank, padded;
    bool has_format;
};

/* The result's text is part of `text`. */
struct block_line guess_line(struct guesser *guesser, const char *text);
