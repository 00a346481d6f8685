/* The CPUID leaves that place a thread in its core, CCX and socket. */
#include "tests/model/core/core.h"
#include "tests/model/core/topology.h"

#define CACHE_TYPE          BITS(4, 0)
#define CACHE_LEVEL         BITS(7, 5)
#define CACHE_INITIALIZES   BIT(8)
#define CACHE_OTHER_SHARERS BITS(25, 14)
#define CACHE_MORE_WAYS     BITS(31, 22)

#define CORE_ID            BITS(7, 0)
#define CORE_OTHER_THREADS BITS(15, 8)

#define LEVEL_TYPE BITS(15, 8)

enum cache_type {
    CACHE_DATA = 1,
    CACHE_CODE,
    CACHE_UNIFIED
};

static uint32_t threads_within(const struct cpu *cpu, enum cpu_distance distance)
{
    uint32_t threads = 0;
    for (unsigned i = 0; i < cpu_count; i++)
        threads += cpu_distance(cpu, &cpus[i]) <= distance;
    return threads;
}

static uint32_t apic_id_bits(uint32_t threads)
{
    uint32_t bits = 0;
    while (BIT(bits) < threads)
        bits++;
    return bits;
}

struct cpuid cpuid_cache(const struct cpu *cpu, uint32_t subleaf)
{
    static const struct {
        enum cache_type type;
        unsigned level, ways;
        uint64_t bytes;
        enum cpu_distance reach;
    } caches[] = {
        {CACHE_DATA, 1, 2, L1_CACHE_BYTES, SAME_CORE},
        {CACHE_CODE, 1, 2, L1_CACHE_BYTES, SAME_CORE},
        {CACHE_UNIFIED, 2, 16, L2_CACHE_BYTES, SAME_CORE},
        {CACHE_UNIFIED, 3, 16, L3_CACHE_BYTES, SAME_CCX},
    };
    if (subleaf >= COUNT_OF(caches))
        return (struct cpuid){0};
    unsigned ways = caches[subleaf].ways;
    return (struct cpuid){
        .eax = (uint32_t)(field_make(caches[subleaf].type, CACHE_TYPE) | CACHE_INITIALIZES |
                          field_make(caches[subleaf].level, CACHE_LEVEL) |
                          field_make(threads_within(cpu, caches[subleaf].reach) - 1, CACHE_OTHER_SHARERS)),
        .ebx = (uint32_t)(field_make(ways - 1, CACHE_MORE_WAYS) | (CACHE_LINE_BYTES - 1)),
        .ecx = (uint32_t)(caches[subleaf].bytes / CACHE_LINE_BYTES / ways - 1),
    };
}

/* The "node" of this leaf is the socket, as in every dump of a real part. */
struct cpuid cpuid_core(const struct cpu *cpu)
{
    uint32_t threads = threads_within(cpu, SAME_CORE);
    uint64_t in_socket = cpu->apic_id % BIT(apic_id_bits(threads_within(cpu, SAME_SOCKET)));
    return (struct cpuid){
        .eax = cpu->apic_id,
        .ebx = (uint32_t)(field_make(in_socket >> apic_id_bits(threads), CORE_ID) |
                          field_make(threads - 1, CORE_OTHER_THREADS)),
        .ecx = cpu->socket,
    };
}

/* Core, CCX, CCD and socket. A CCD has one CCX. */
struct cpuid cpuid_level(const struct cpu *cpu, uint32_t subleaf)
{
    static const enum cpu_distance levels[] = {SAME_CORE, SAME_CCX, SAME_CCX, SAME_SOCKET};
    if (subleaf >= COUNT_OF(levels))
        return (struct cpuid){.ecx = (uint8_t)subleaf, .edx = cpu->apic_id};
    uint32_t threads = threads_within(cpu, levels[subleaf]);
    return (struct cpuid){apic_id_bits(threads), threads, (uint32_t)field_make(subleaf + 1, LEVEL_TYPE) | subleaf,
                          cpu->apic_id};
}
