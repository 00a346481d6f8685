/* Finds the machine's CPUs, and takes the memory that the model needs for them. */
#include "lib/base/text.h"
#include "tests/model/config/config.h"
#include "tests/model/firmware/firmware.h"
#include "tests/model/hv/hv.h"
#include "tests/model/log.h"

struct cpu *cpus;
unsigned cpu_count;

static void *reserve(uint64_t bytes)
{
    EFI_PHYSICAL_ADDRESS memory;
    if (boot->AllocatePages(AllocateAnyPages, EfiReservedMemoryType, bytes / PAGE_BYTES, &memory) != EFI_SUCCESS)
        log_fatal("the machine has too little memory: the model needs %lu KiB more", bytes / KIB);
    return (void *)memory;
}

struct cpu *board_find_cpus(struct mp_services *mp)
{
    UINTN all, enabled;
    if (!mp || mp->count(mp, &all, &enabled) != EFI_SUCCESS || all > MAX_CPUS)
        return NULL;
    cpus = memset(reserve(all * sizeof *cpus), 0, all * sizeof *cpus);
    cpu_count = (unsigned)all;
    struct cpu *boot_cpu = NULL;
    for (unsigned i = 0; i < cpu_count; i++) {
        struct processor_info info;
        if (mp->info(mp, i, &info) != EFI_SUCCESS)
            return NULL;
        cpus[i].index = i;
        cpus[i].apic_id = (uint32_t)info.apic_id;
        cpus[i].core = i - info.thread;
        cpus[i].socket = info.package;
        cpus[i].is_boot_cpu = cpus[i].busy = info.flags & PROCESSOR_IS_BSP;
        boot_cpu = cpus[i].is_boot_cpu ? &cpus[i] : boot_cpu;
    }
    return boot_cpu;
}

/* QEMU has no CCXs. Its nodes are equal, and hold consecutive CPUs. */
static void divide_into_ccxs(void)
{
    unsigned ccxs = (cpus[cpu_count - 1].node + 1) * (unsigned)config.ccxs_per_node;
    if (cpu_count % ccxs)
        log_fatal("%u CPUs cannot be shared evenly by %u CCXs", cpu_count, ccxs);
    for (unsigned i = 0; i < cpu_count; i++)
        cpus[i].ccx = i / (cpu_count / ccxs);
}

void board_prepare(void)
{
    srat_read();
    divide_into_ccxs();
    uint64_t gibs = min_u64((hoard_end_of_free_memory() + GIB - 1) / GIB, TABLE_ENTRIES);
    if (cpu_count > 1)
        lines_prepare(gibs, reserve(lines_room_bytes(gibs)));
}
