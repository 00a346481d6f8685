/* The caches, as far as workloads care. */
#pragma once

#include "lib/base/bits.h"

/*
 * A WC or UC window of up to this size is evicted when it is mapped, by its own CPU. A larger one would make each step
 * slow, so a larger region is evicted once, when it is allocated.
 */
#define EVICTED_WINDOW_BYTES (16 * MIB)

/* The size of the largest cache that this CPU can fill, or 0 if it does not say. */
uint64_t cache_largest_bytes(void);

/* Removes mapped memory from the caches of every CPU; WBINVD would reach only this one's. */
void cache_evict(uint64_t start, uint64_t bytes);
