/* CPUs that agree print as one group, so that a thousand take a few lines and the odd one stands out. */
#pragma once

#include "lib/base/outcome.h"
#include "lib/board/board.h"

#define CPU_TEXT_SIZE  80
#define CPU_GROUPS_MAX 8

/* "cpu 5 (socket 1, core 1, APIC id 5)". Returns `text`. */
const char *cpu_describe(const struct board *board, unsigned cpu, char text[CPU_TEXT_SIZE]);

struct cpu_group {
    char text[CAUSE_SIZE]; /* what its CPUs have in common */
    unsigned size;
};

/* Begin with all zero but `board`, and `group_of` pointing to a zeroed byte for each of its CPUs. */
struct cpu_groups {
    const struct board *board;
    uint8_t *group_of; /* 1 + the index of the CPU's group; 0 if it has none */
    struct cpu_group groups[CPU_GROUPS_MAX];
    unsigned count;
};

/* CPUs with the same text share a group. The last group takes all that find no room. */
void cpu_groups_add(struct cpu_groups *groups, unsigned cpu, const char *text);

/* Prints "0-4,6-7 TEXT" for each group, wrapped behind `prefix`. The CPUs of a small minority are described too. */
void cpu_groups_print(const struct cpu_groups *groups, const struct out *out, const char *prefix);
