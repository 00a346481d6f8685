/* SMIs. The counters run on in SMM and the NMI waits for RSM, so an SMI leaves at most one record in each unit. */
#include "tests/model/config/config.h"
#include "tests/model/ibs/ibs.h"

#define SMI_INSTRUCTIONS 200000 /* about 100 microseconds on a real core */

/* The legacy SMRAM, which no program is given. */
#define SMRAM_BASE  UINT64_C(0xA0000)
#define SMRAM_BYTES UINT64_C(0x20000)

uint64_t somewhere_in_smram(void)
{
    return SMRAM_BASE + between(0, SMRAM_BYTES / sizeof(uint64_t) - 2) * sizeof(uint64_t);
}

void smi_take_tag(const struct cpu *cpu, struct sample *sample)
{
    uint64_t gap = config.design.smi_gap_instructions;
    if (!gap || between(1, gap) > min_u64(cpu->ibs->units[sample->unit].period, SMI_INSTRUCTIONS))
        return;

    /* The microcode that enters and leaves SMM carries the RIP of the instruction that it interrupted. */
    static const unsigned kinds[] = {0, 0, LOADS, STORES};
    unsigned traits = kinds[between(0, COUNT_OF(kinds) - 1)];
    sample->microcoded = sample->unit == UNIT_OP && one_in(2);
    sample->fused = false;
    sample->in_smm = true;
    sample->instruction = (struct instruction){.length = 1, .traits = traits, .rm = NO_REGISTER};
    sample->part = (struct op){.loads = traits & LOADS, .stores = traits & STORES, .width_bytes = sizeof(uint64_t)};

    uint64_t rip = sample->microcoded ? sample->op.rip : somewhere_in_smram(), address = somewhere_in_smram();
    enum level cache = one_in(2) ? LEVEL_L1 : LEVEL_MEMORY;
    sample->op = (struct retired){.instruction = &sample->instruction,
                                  .rip = rip,
                                  .next_rip = rip + 1,
                                  .fetch_address = rip,
                                  .address = address,
                                  .mapping = {.present = true, .physical = address},
                                  .data = {.cache = cache},
                                  .code = {.cache = cache}};
}
