#include "arch/apic.h"

#include "arch/msr.h"
#include "arch/trace.h"

#define MSR_APIC_BASE     0x1BU
#define APIC_BASE_X2APIC  BIT(10)
#define APIC_BASE_ENABLED BIT(11)
#define APIC_BASE_ADDRESS BITS(51, 12)

#define X2APIC_MSR(offset) (0x800U + (offset) / 0x10U)

static uint64_t apic_base;

enum apic_mode apic_find(uint64_t *base)
{
    apic_base = msr_value(MSR_APIC_BASE);
    *base = apic_base & APIC_BASE_ADDRESS;
    if (!(apic_base & APIC_BASE_ENABLED)) {
        return APIC_DISABLED;
    }
    return apic_base & APIC_BASE_X2APIC ? APIC_X2APIC : APIC_XAPIC;
}

static volatile uint32_t *xapic_register(uint32_t offset)
{
    return (volatile uint32_t *)((apic_base & APIC_BASE_ADDRESS) + offset);
}

uint32_t apic_read(uint32_t offset)
{
    return apic_base & APIC_BASE_X2APIC ? (uint32_t)msr_value(X2APIC_MSR(offset)) : *xapic_register(offset);
}

void apic_write(uint32_t offset, uint32_t value)
{
    if (apic_base & APIC_BASE_X2APIC) {
        msr_write(X2APIC_MSR(offset), value);
    } else {
        trace_write(TRACE_APIC, offset, value);
        *xapic_register(offset) = value;
    }
}
