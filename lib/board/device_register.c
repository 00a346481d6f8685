#include "lib/board/device_register.h"

#include "lib/board/acpi.h"

#define ADDRESS_SPACE_MEMORY 0
#define ECAM_BUS_BYTES       MIB

struct __attribute__((packed)) hpet_table {
    struct acpi_header header;
    uint32_t block_id;
    uint8_t address_space, bit_width, bit_offset, access_size;
    uint64_t address;
};

/* With the first of its entries. */
struct __attribute__((packed)) mcfg_table {
    struct acpi_header header;
    uint64_t reserved;
    uint64_t bus_0_address;
    uint16_t segment;
    uint8_t first_bus, last_bus;
};

/* An address from a table with a wrong checksum is not worth a load. */
static const void *find_whole(const struct physical_memory *memory, uint64_t root_pointer, const char *signature,
                              size_t bytes)
{
    const char *damage;
    const struct acpi_header *table = acpi_find(memory, root_pointer, signature, &damage);
    return table && table->length >= bytes && acpi_checksum_holds(table) ? table : NULL;
}

uint64_t device_register_find(const struct physical_memory *memory, uint64_t root_pointer)
{
    const struct hpet_table *hpet = find_whole(memory, root_pointer, "HPET", sizeof *hpet);
    if (hpet && hpet->address_space == ADDRESS_SPACE_MEMORY && hpet->address) {
        return hpet->address;
    }
    const struct mcfg_table *mcfg = find_whole(memory, root_pointer, "MCFG", sizeof *mcfg);
    return mcfg && mcfg->bus_0_address ? mcfg->bus_0_address + mcfg->first_bus * ECAM_BUS_BYTES : 0;
}
