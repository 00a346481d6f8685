/* The conformance suite, as the rest of the probe sees it. */
#pragma once

#include "lib/cli/command.h"
#include "lib/machine.h"

struct check_totals {
    unsigned passed, failed, warned, skipped, waived;
};

/* ERROR, naming the word, unless every item of the comma-separated list is an id or a group. */
bool check_ids_valid(const char *list, struct outcome *outcome);

/* Prints the table, for `list`. */
void check_list(const struct out *out);

/* Runs the checks that `command` selects and prints KTAP. The cause names the first failures. */
struct check_totals check_run(const struct machine *machine, const struct command *command, const struct out *out,
                              struct outcome *outcome);
