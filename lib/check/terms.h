/* The selectors and fields that more than one group of checks speaks of. */
#pragma once

#include "lib/check/evidence.h"

/* Whether the record is at an instruction of the kernel that has all of `flags`. */
bool record_at(const struct record *record, uint32_t flags);

bool record_in_kernel(const struct record *record);
/* How many marked loads and stores come before the record's own in the kernel. */
uint64_t record_slot(const struct record *record);

extern const struct selector all_records;
extern const struct selector kernel_records;
extern const struct selector marked_ops;

/* An instruction may be several ops, so these take only the op that has the matching flags. */
extern const struct selector marked_accesses;
extern const struct selector marked_stores;
extern const struct selector marked_translations;
extern const struct selector marked_branches;

extern const struct field in_kernel, at_instruction;
extern const struct field ld_op, st_op, brn_ret, dc_miss, l2_miss, wc_access, streaming_flag, miss_latency;

/* These know their right values from the instruction that the record names. */
extern const struct field own_ld_op, own_st_op, own_brn_ret;
extern const struct field own_linear_address, own_physical_address, own_target;

/* What every record of check_mixed or check_loads must show. */
#define MIXED_EXPECTATIONS                                                                                             \
    EVERY(at_instruction, 1), RIGHT(own_ld_op), RIGHT(own_st_op), RIGHT(own_brn_ret), RIGHT(own_linear_address),       \
        RIGHT(own_physical_address), RIGHT(own_target)
