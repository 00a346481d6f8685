#include "lib/board/acpi.h"

#include "lib/base/text.h"

#define XSDT_FROM_REVISION 2

/* The table of tables: an RSDT has 32-bit addresses and an XSDT 64-bit ones. */
struct root_table {
    const struct acpi_header *header;
    size_t entry_bytes;
};

static bool has_signature(const struct physical_memory *memory, uint64_t address, const char *signature)
{
    const struct acpi_header *header = physical_view(memory, address, sizeof *header);
    return header && memcmp(header->signature, signature, ACPI_SIGNATURE_BYTES) == 0;
}

/* NULL unless the table has this signature and a length that can be read. */
static const struct acpi_header *view_table(const struct physical_memory *memory, uint64_t address,
                                            const char *signature)
{
    if (!has_signature(memory, address, signature)) {
        return NULL;
    }
    const struct acpi_header *header = physical_view(memory, address, sizeof *header);
    bool plausible = header->length >= sizeof *header && header->length <= ACPI_TABLE_BYTES_MAX;
    return plausible ? physical_view(memory, address, header->length) : NULL;
}

/* Its checksum is not asked for: boards ship with wrong ones, and each table that it leads to has its own. */
static struct root_table find_root(const struct physical_memory *memory, uint64_t address)
{
    const struct acpi_root_pointer *pointer = physical_view(memory, address, sizeof *pointer);
    if (!pointer || memcmp(pointer->signature, "RSD PTR ", sizeof pointer->signature) != 0) {
        return (struct root_table){0};
    }
    if (pointer->revision >= XSDT_FROM_REVISION && pointer->xsdt_address) {
        return (struct root_table){view_table(memory, pointer->xsdt_address, "XSDT"), sizeof(uint64_t)};
    }
    return (struct root_table){view_table(memory, pointer->rsdt_address, "RSDT"), sizeof(uint32_t)};
}

bool acpi_checksum_holds(const struct acpi_header *table)
{
    unsigned sum = 0;
    for (size_t i = 0; i < table->length; i++) {
        sum += ((const uint8_t *)table)[i];
    }
    return (uint8_t)sum == 0;
}

const struct acpi_header *acpi_find(const struct physical_memory *memory, uint64_t root_pointer, const char *signature,
                                    const char **damage)
{
    *damage = NULL;
    struct root_table root = find_root(memory, root_pointer);
    if (!root.header) {
        *damage = root_pointer ? "the ACPI root table is damaged" : NULL;
        return NULL;
    }
    for (size_t at = sizeof *root.header; at + root.entry_bytes <= root.header->length; at += root.entry_bytes) {
        uint64_t address = 0;
        memcpy(&address, (const uint8_t *)root.header + at, root.entry_bytes);
        if (has_signature(memory, address, signature)) {
            const struct acpi_header *table = view_table(memory, address, signature);
            *damage = table ? NULL : "its length is impossible";
            return table;
        }
    }
    return NULL;
}
