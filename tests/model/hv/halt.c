/* HLT. Any exit ends it in QEMU, so the model runs it again unless something has happened that wakes a CPU. */
#include "tests/model/config/config.h"
#include "tests/model/hv/hv.h"
#include "tests/model/ibs/ibs.h"

#define HLT_BYTES 1

void halt_begin(struct cpu *cpu)
{
    if (cpu->turn.state == CPU_LEAVING)
        baton_leave(cpu);
    if (units_watch_halt(cpu))
        units_note_halt(cpu);
    cpu->halt = (struct halt){.active = true, .stops_count = has_fault(cpu, halt_stops_count), .rip = cpu->vmcb.rip};
}

void halt_plan(struct cpu *cpu, uint64_t distance)
{
    cpu->halt.ends_at = distance == NEVER ? NEVER : cpu->now + distance;
}

void halt_after_run(struct cpu *cpu)
{
    struct halt *halt = &cpu->halt;
    if (!halt->active)
        return;
    bool at_hlt = cpu->vmcb.rip - halt->rip <= HLT_BYTES;
    if (at_hlt && cpu->vmcb.exit_code == EXIT_NMI && cpu->now < halt->ends_at) {
        cpu->vmcb.rip = halt->rip;
        return;
    }
    if (at_hlt)
        cpu->vmcb.rip = halt->rip + HLT_BYTES;
    *halt = (struct halt){0};
}
