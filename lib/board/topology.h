/* Which CPUs share a core, a CCX or a node. */
#pragma once

#include "lib/board/board.h"
#include "lib/ibs/cpu.h"

/* It must give all zero for a leaf that the CPU lacks. */
typedef struct cpuid_regs cpuid_reader(uint32_t leaf, uint32_t subleaf);

/* Fills in core_id and ccx_id from its APIC id and this CPUID, or else from firmware's core and socket. */
void topology_locate(cpuid_reader *read, struct board_cpu *cpu);

/* NULL if the board has no such node. */
struct board_node *board_find_node(const struct board *board, uint32_t id);
