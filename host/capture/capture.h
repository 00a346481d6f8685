/* Reads the IBS samples of a perf.data file: the probe's or Linux's, written to a file or to a pipe. */
#pragma once

#include "host/io/input.h"
#include "host/results/source.h"

void capture_read(struct source *source, struct input *input);
