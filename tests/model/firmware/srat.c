/* Reads the machine's nodes from ACPI's SRAT. QEMU wrote the tables, so they are trusted. */
#include "lib/base/text.h"
#include "tests/model/core/core.h"
#include "tests/model/firmware/firmware.h"

#define RSDP_XSDT_OFFSET 24
#define SRAT_RESERVED    12

enum {
    AFFINITY_CPU,
    AFFINITY_MEMORY
};

struct __attribute__((packed)) table {
    char signature[4];
    uint32_t length;
    uint8_t unused[28];
    uint64_t tables[]; /* of the XSDT */
};

union __attribute__((packed)) affinity {
    struct __attribute__((packed)) {
        uint8_t type, length, node, apic_id;
    } cpu;
    struct __attribute__((packed)) {
        uint8_t type, length;
        uint32_t node;
        uint16_t unused;
        uint64_t base, bytes;
    } memory;
};

static const struct table *find_xsdt(void)
{
    const EFI_GUID acpi_guid = ACPI_20_TABLE_GUID;
    for (UINTN i = 0; i < system_table->NumberOfTableEntries; i++) {
        const EFI_CONFIGURATION_TABLE *entry = &system_table->ConfigurationTable[i];
        uint64_t address;
        if (memcmp(&entry->VendorGuid, &acpi_guid, sizeof acpi_guid) != 0)
            continue;
        memcpy(&address, (const uint8_t *)entry->VendorTable + RSDP_XSDT_OFFSET, sizeof address);
        return (const struct table *)address;
    }
    return NULL;
}

static void read_entries(const struct table *srat)
{
    for (size_t at = sizeof *srat + SRAT_RESERVED; at < srat->length;) {
        const union affinity *entry = (const union affinity *)((const uint8_t *)srat + at);
        if (entry->memory.type == AFFINITY_MEMORY)
            memory_add_node_range(entry->memory.base, entry->memory.bytes, entry->memory.node);
        for (unsigned i = 0; i < cpu_count; i++)
            if (entry->cpu.type == AFFINITY_CPU && entry->cpu.apic_id == cpus[i].apic_id)
                cpus[i].node = entry->cpu.node;
        at += entry->cpu.length;
    }
}

void srat_read(void)
{
    const struct table *xsdt = find_xsdt();
    for (size_t i = 0; xsdt && i < (xsdt->length - sizeof *xsdt) / sizeof xsdt->tables[0]; i++) {
        const struct table *table = (const struct table *)xsdt->tables[i];
        if (memcmp(table->signature, "SRAT", sizeof table->signature) == 0)
            read_entries(table);
    }
}
