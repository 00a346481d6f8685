/* What the IBS units ask of the rest of the model, answered from the rig's settings. */
#include "tests/model/hv/hv.h"
#include "tests/unit/model/rig.h"

#define BITS_PER_LEVEL 9

struct cpu *cpus;
unsigned cpu_count;
struct counters counters;

void log_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_vformat(rig.log, sizeof rig.log, format, arguments);
    va_end(arguments);
}

void log_misuse(const struct cpu *cpu, const char *format, ...)
{
    (void)cpu;
    counters.misuses++;
    va_list arguments;
    va_start(arguments, format);
    text_vformat(rig.log, sizeof rig.log, format, arguments);
    va_end(arguments);
}

void log_write(const struct cpu *cpu, const char *space, uint32_t address, uint64_t value)
{
    (void)cpu, (void)space, (void)address, (void)value;
}

void hv_intercept_msr(uint32_t msr, bool on)
{
    (void)msr, (void)on;
}

bool cpuid_shows_ibs(const struct cpu *cpu)
{
    (void)cpu;
    return true;
}

uint32_t cpuid_ibs_caps(const struct cpu *cpu)
{
    (void)cpu;
    return (uint32_t)config.caps;
}

uint64_t lvt_ibs_ctl(const struct cpu *cpu)
{
    (void)cpu;
    return IBS_CTL_VALID;
}

struct mapping memory_translate(const struct cpu *cpu, uint64_t address)
{
    (void)cpu;
    return (struct mapping){.present = true, .physical = address & PHYSICAL, .page_size = rig.page_size};
}

uint64_t memory_page_bytes(enum page_size size)
{
    return PAGE_BYTES << (BITS_PER_LEVEL * size);
}

enum memory_type memory_type(const struct mapping *mapping)
{
    (void)mapping;
    return rig.data_type;
}

bool memory_is_device(uint64_t physical)
{
    (void)physical;
    return false;
}

enum distance memory_distance(const struct cpu *cpu, uint64_t physical)
{
    (void)physical;
    if (rig.home.node == cpu->node)
        return LOCAL;
    return rig.home.has_cpus && rig.home.node / 2 != cpu->socket ? OTHER_SOCKET : OTHER_NODE;
}

struct home home_of(uint64_t physical)
{
    (void)physical;
    return rig.home;
}

struct holder holder_of(struct cpu *cpu, uint64_t physical, bool store)
{
    (void)cpu, (void)physical, (void)store;
    return rig.holder;
}
