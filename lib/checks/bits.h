/* The bits of a record that more than one group of checks speaks of. */
#pragma once

#include "lib/checks/expect.h"

extern const struct bits ld_op, st_op, dc_miss, l2_miss, uc_access, wc_access, streaming_flag;

/* Of a load that missed L1. */
extern const struct bits miss_latency, data_source;

/* Of a load that got past L2. */
extern const struct bits remote_node;

/* Of a load from DRAM. */
extern const struct bits dram_remote_socket, dram_latency;
