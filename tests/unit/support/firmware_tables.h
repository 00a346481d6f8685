/* A small physical memory that holds ACPI tables, written field by field at the offsets that the specification gives.
 */
#pragma once

#include "lib/board/srat.h"

#define ROOT_POINTER_AT 0x10U
#define XSDT_AT         0x100U
#define RSDT_AT         0x200U
#define OTHER_TABLE_AT  0x300U
#define SRAT_AT         0x401U /* tables need not be aligned */

#define ACPI_LENGTH_FIELD   4U
#define ACPI_REVISION_FIELD 8U

extern uint8_t firmware_bytes[64 * KIB];

struct physical_memory firmware_memory(void);
void firmware_put(size_t address, uint64_t value, size_t bytes);

/* Starts again, with an SRAT that has no entries. The three after it add an enabled entry and return its address. */
void srat_begin(void);
size_t srat_add_apic(uint8_t apic_id, uint32_t node);
size_t srat_add_x2apic(uint32_t apic_id, uint32_t node);
size_t srat_add_memory(uint64_t start, uint64_t bytes, uint32_t node);

/* Sets the SRAT's checksum. */
void srat_seal(void);

/* Finds and reads it as the probe does. Returns the damage, or NULL. */
const char *srat_load(struct board *board, struct node_map *map);
