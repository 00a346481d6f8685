/* What `help` prints. The tables of `list` come from their owners: event_list, workload_list and suite_list. */
#pragma once

#include "lib/ibs/event.h"

/* Fits an 80x25 screen together with the lines that end every run. */
void help_print(const struct out *out);
