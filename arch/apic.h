/* The local APIC of the current CPU, in whichever mode firmware left it. Registers go by their xAPIC offset. */
#pragma once

#include "lib/ibs/route.h"

#define APIC_TASK_PRIORITY   0x080U
#define APIC_EOI             0x0B0U
#define APIC_IN_SERVICE_LAST 0x170U /* vectors E0h to FFh */
#define APIC_REQUESTED_LAST  0x270U
#define APIC_LVT_TIMER       0x320U
#define APIC_LVT_LINT0       0x350U
#define APIC_TIMER_INITIAL   0x380U
#define APIC_TIMER_CURRENT   0x390U
#define APIC_TIMER_DIVIDE    0x3E0U

#define APIC_LVT_REMOTE_IRR BIT(14)

/* Finds the mode and the address, which the next three use. */
enum apic_mode apic_find(uint64_t *base);

uint32_t apic_read(uint32_t offset);
void apic_write(uint32_t offset, uint32_t value);
void apic_interrupt_self(uint32_t vector);

/* Resets another CPU, which then runs nothing until it is started anew. */
void apic_send_init(uint32_t apic_id);
