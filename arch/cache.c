#include "arch/cache.h"

#include "arch/cpuid_leaf.h"

#define CACHES_MAX 8U

/* CPUID_CACHES has a subleaf for each cache. Each count is one less than it means, as is that of the sets in ECX. */
#define CACHES_EAX_TYPE       BITS(4, 0) /* 0 ends the list */
#define CACHES_EBX_LINE_BYTES BITS(11, 0)
#define CACHES_EBX_PARTITIONS BITS(21, 12)
#define CACHES_EBX_WAYS       BITS(31, 22)

#define L3_EDX_UNITS  BITS(31, 18)
#define L3_UNIT_BYTES (512 * KIB)

/* The older leaf is the fallback, because on Zen it gives the sum over the socket, of which a core can fill a part. */
uint64_t cache_largest_bytes(void)
{
    uint64_t largest = 0;
    for (uint32_t i = 0; i < CACHES_MAX; i++) {
        struct cpuid_regs cache = cpuid_leaf(CPUID_CACHES, i);
        if (!(cache.eax & CACHES_EAX_TYPE)) {
            break;
        }
        uint64_t set_bytes = (field_get(cache.ebx, CACHES_EBX_LINE_BYTES) + 1) *
                             (field_get(cache.ebx, CACHES_EBX_PARTITIONS) + 1) *
                             (field_get(cache.ebx, CACHES_EBX_WAYS) + 1);
        largest = max_u64(largest, set_bytes * ((uint64_t)cache.ecx + 1));
    }
    return largest ? largest : field_get(cpuid_leaf(CPUID_L2_L3, 0).edx, L3_EDX_UNITS) * L3_UNIT_BYTES;
}

void cache_evict(uint64_t start, uint64_t bytes)
{
    for (uint64_t line = start - start % CACHE_LINE_BYTES; line < start + bytes; line += CACHE_LINE_BYTES) {
        __asm__ volatile("clflush (%0)" : : "r"(line) : "memory");
    }
    __asm__ volatile("mfence" : : : "memory");
}
