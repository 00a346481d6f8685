/* The caches, as far as workloads care. */
#pragma once

#include <stdint.h>

/* The size of the largest cache that this CPU can fill, or 0 if it does not say. */
uint64_t cache_largest_bytes(void);

/* Removes mapped memory from the caches of every CPU; WBINVD would reach only this one's. */
void cache_evict(uint64_t start, uint64_t bytes);
