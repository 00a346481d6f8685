#include "arch/msr.h"

#include "arch/trace.h"

/* In msr_access.asm. */
bool msr_write_untraced(uint32_t msr, uint64_t value);
extern const char msr_read_instruction[], msr_write_instruction[], msr_access_failed[];

bool msr_write(uint32_t msr, uint64_t value)
{
    /* Traced first: the NMI that this write causes may make writes of its own. */
    trace_write(TRACE_MSR, msr, value);
    return msr_write_untraced(msr, value);
}

uint64_t msr_fault_resume(uint64_t rip)
{
    bool ours = rip == (uintptr_t)msr_read_instruction || rip == (uintptr_t)msr_write_instruction;
    return ours ? (uintptr_t)msr_access_failed : 0;
}
