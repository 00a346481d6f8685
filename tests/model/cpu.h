/* Everything that the model keeps for one hardware thread. */
#pragma once

#include "tests/model/core/decode.h"
#include "tests/model/hv/vmcb.h"
#include "tests/model/ibs/state.h"

/* Time is counted in guest instructions. */
#define NEVER              UINT64_MAX
#define NS_PER_INSTRUCTION 64 /* -icount shift=6; the TSC counts nanoseconds */

#define HOST_STACK_BYTES (4 * PAGE_BYTES)
#define EXTENDED_LVTS    4
#define NMIS_IN_FLIGHT   4

struct nmi {
    uint64_t due[NMIS_IN_FLIGHT]; /* 0 is a free slot */
    bool latched;
    bool blocked;                /* from delivery to the next IRET */
    bool held_by_mask;           /* IBS raised one while its LVT entry was masked */
    bool repeats;                /* the IBS interrupt is stuck on */
    uint64_t iret_rip, iret_rsp; /* the unblocking IRET, until it has run */
    uint64_t entered_at;
    uint64_t msr_accesses;
    bool read_op_sample;
};

struct apic {
    uint32_t lvt[EXTENDED_LVTS];
    uint32_t access_offset; /* of the access that is being stepped */
    bool accessing, access_writes;
    unsigned reads_in_a_row;
};

/* The one instruction that the guest runs under the trap flag. */
struct step {
    bool active;
    bool yield; /* an interrupt or a fault must be let through before the next step */
    bool tags[UNIT_COUNT];
    uint64_t rip, address;
    struct instruction instruction;
};

struct cpu {
    _Alignas(PAGE_BYTES) struct vmcb vmcb;
    uint8_t host_save[PAGE_BYTES];
    uint32_t apic_shadow[PAGE_BYTES / sizeof(uint32_t)];
    uint64_t nested[4][TABLE_ENTRIES]; /* the path to this CPU's APIC page, top level first */
    uint8_t stack[HOST_STACK_BYTES];

    uint64_t gprs[GPR_COUNT];
    uint64_t now;
    uint64_t tsc;
    void (*on_alarm)(struct cpu *cpu); /* if set, it is called at alarm_at, and must move that on */
    uint64_t alarm_at;
    bool halted;

    unsigned index; /* as MP Services counts */
    uint32_t apic_id, socket, node;
    bool is_boot_cpu;

    struct ibs own_ibs, *ibs;
    struct thread thread;
    struct nmi nmi;
    struct apic apic;
    struct step step;
    uint64_t nb_cfg;
};

extern struct cpu *cpus;
extern unsigned cpu_count;

/* The image that the firmware started last, until it returns. Nothing in ibs/ looks at it. */
extern struct program {
    uint64_t base, bytes;
} running_program;

static inline bool in_running_program(uint64_t address)
{
    return address - running_program.base < running_program.bytes;
}
