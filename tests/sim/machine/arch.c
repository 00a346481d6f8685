/* The probe's own counter driver and detection of instruction sets, with two instructions simulated. */
#define cpuid    real_cpuid
#define this_cpu real_this_cpu
#include "arch/x86.h"
#undef cpuid
#define cpuid simulated_cpuid
#include "tests/sim/machine/machine.h"

#include "arch/cpu_state.h"
#undef this_cpu

#include "tests/sim/board/shape.h"
#include "tests/sim/machine/turns.h"

static struct cpu_state *this_cpu(void)
{
    static struct cpu_state states[BOARD_CPUS_MAX];
    return &states[turns_cpu()];
}

#include "arch/counters.c"       // NOLINT(bugprone-suspicious-include)
#include "arch/kernels/detect.c" // NOLINT(bugprone-suspicious-include)
