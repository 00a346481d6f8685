/*
 * The commands. Each writes to `file`, and returns whether what it wrote is whole and worth keeping. If it is,
 * *status has been made as bad as what the inputs say.
 */
#pragma once

#include "host/options.h"

bool decode_run(const struct options *options, FILE *file, enum status *status);
bool convert_run(const struct options *options, FILE *file, enum status *status);
bool junit_run(const struct options *options, FILE *file, enum status *status);
bool html_run(const struct options *options, FILE *file, enum status *status);
bool diff_run(const struct options *options, FILE *file, enum status *status);
