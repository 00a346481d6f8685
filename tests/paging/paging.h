/* The boot CPU's page tables, as firmware left them. */
#pragma once

#include "lib/base/bits.h"

#define CR4_LA57 BIT(12)

#define ENTRY_PRESENT    BIT(0)
#define ENTRY_WRITABLE   BIT(1)
#define ENTRY_LARGE      BIT(7)
#define ENTRY_ADDRESS    BITS(51, 12)
#define ENTRY_NO_EXECUTE BIT(63)

static inline uint64_t top_table(void)
{
    uint64_t cr3;
    __asm__ volatile("mov %%cr3, %0" : "=r"(cr3));
    return cr3 & ENTRY_ADDRESS;
}

static inline unsigned paging_levels(void)
{
    uint64_t cr4;
    __asm__ volatile("mov %%cr4, %0" : "=r"(cr4));
    return cr4 & CR4_LA57 ? 5 : 4;
}
