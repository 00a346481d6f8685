/* What public documents leave open about streaming stores, measured and never judged. */
#pragma once

#include "lib/check/finding.h"

/* Three trials of one instruction, one for each memory type. */
#define CENSUS_CELL(name, kernel_name, type, bytes)                                                                    \
    TRIAL(.kernel = (kernel_name), .label = (name), .pages = PAGES_4K, .memory = (type), .stride = (bytes),            \
          .chosen = &marked_stores, .wanted = 6, .periods = 96, .optional = true)
#define CENSUS_ROW(name, kernel_name, bytes)                                                                           \
    CENSUS_CELL(name, kernel_name, MEMORY_WB, bytes), CENSUS_CELL(name, kernel_name, MEMORY_WC, bytes),                \
        CENSUS_CELL(name, kernel_name, MEMORY_UC, bytes)

/* One line for each CENSUS_ROW that ran: the records with StrmSt, of those with StOp. */
void observe_census(const struct evidence *trials, size_t count, struct finding *finding);

/* Takes streaming stores, then plain stores among streaming ones, then the filter together with l3missonly. */
void observe_streaming_status(const struct evidence *trials, size_t count, struct finding *finding);
