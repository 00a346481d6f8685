#include "tests/unit/support/mock_unit.h"

#include "lib/base/random.h"
#include "lib/check/terms.h"
#include "lib/ibs/control.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/scripts.h"

#define ZEN6_SIGNATURE 0x00B50F00U
#define MISS_CYCLES    300U

struct mock mock;

static struct machine machine;

static struct mock_unit {
    bool odd;
    struct plan plan;
    struct capture *capture;
    uint64_t counted_ops;
} unit;

static const struct insn *random_marked_site(const struct program *kernel)
{
    const struct insn *site = NULL;
    do {
        site = &kernel->insns[random_below(&unit.plan.seed, kernel->insn_count)];
    } while (!(site->flags & INSN_MARKED));
    return site;
}

static struct op_regs true_record(const struct kernel_job *job, const struct insn *site)
{
    struct op_regs op = {0};
    if (site->flags & INSN_BRANCH) {
        op.data = OP_DATA_BRN_RET;
    } else if (site->width_bytes) {
        uint64_t slot = record_slot(&(struct record){&(struct evidence){.job = *job}, .site = site});
        op.data2 = site->flags & INSN_STREAMING ? OP_DATA2_STRM_ST : 0;
        op.data3 = (site->flags & INSN_STORE ? OP_DATA3_ST_OP : OP_DATA3_LD_OP) | OP_DATA3_LIN_ADDR_VALID |
                   OP_DATA3_DC_MISS | field_make(MISS_CYCLES, OP_DATA3_DC_MISS_LAT);
        op.lin_addr = (uintptr_t)job->base + slot * (CACHE_LINE_BYTES + site->width_bytes);
    }
    return op;
}

static struct op_regs next_record(const struct kernel_job *job)
{
    const struct insn *site = random_marked_site(job->kernel);
    bool own_op = !random_below(&unit.plan.seed, mock.microcode_ops + 1);
    struct op_regs op = own_op ? true_record(job, site) : (struct op_regs){.data = OP_DATA_MICROCODE};
    op.ctl = control_ctl(&machine.ibs, &unit.plan.events[UNIT_OP]) | OP_CTL_VAL;
    op.rip = (uintptr_t)job->kernel->entry + site->offset;
    if (unit.odd && toy.spoil) {
        toy.spoil(&op);
    }
    return op;
}

static uint64_t run(const struct kernel_job *job)
{
    if (!unit.capture || (unit.odd && toy.sampling == TOY_DEAD)) {
        return 0;
    }
    struct sample_buffer *buffer = &unit.capture->units[UNIT_OP];
    uint32_t period = unit.plan.events[UNIT_OP].period;
    unit.counted_ops += job->iterations * job->kernel->ops_per_iteration * (mock.microcode_ops + 1);
    for (; unit.counted_ops >= period && buffer->count < buffer->capacity; unit.counted_ops -= period) {
        buffer->samples[buffer->count++].op = next_record(job);
        unit.capture->nmis++;
    }
    return 0;
}

static bool start(const struct plan *plan, struct capture *capture, struct outcome *outcome)
{
    (void)outcome;
    unit = (struct mock_unit){unit.odd, *plan, capture, 0};
    mock.last_seed = plan->seed;
    return true;
}

static bool stop(struct outcome *outcome)
{
    (void)outcome;
    unit.capture = NULL;
    return true;
}

static void do_nothing(void)
{
}

static struct cpuid_regs cpuid(uint32_t leaf, uint32_t subleaf)
{
    (void)subleaf;
    return (struct cpuid_regs){.ecx = leaf == CPUID_EXTENDED ? CPUID_EXTENDED_ECX_EXT_APIC : 0};
}

static bool read_msr(uint32_t msr, uint64_t *value)
{
    (void)msr;
    *value = 0;
    return true;
}

static bool write_msr(uint32_t msr, uint64_t value)
{
    (void)msr, (void)value;
    return true;
}

static bool route(struct ibs_route *found, struct outcome *outcome)
{
    (void)found, (void)outcome;
    return true;
}

static uint8_t *map(const struct region *region, enum page_size pages, enum memory_type type, struct outcome *outcome)
{
    (void)pages, (void)type, (void)outcome;
    return (uint8_t *)region->physical;
}

static uint64_t ticks(void)
{
    return mock.ticks;
}

static bool visit(const struct visit *request, struct outcome *outcome)
{
    struct cpu_ops cpu = {
        machine.ibs, .cpuid = cpuid, .ticks = ticks, .read_msr = read_msr, .write_msr = write_msr, .route = route,
        .map = map,  .run = run,     .start = start, .count = do_nothing,  .rescue = do_nothing,   .stop = stop};
    toy.visits++;
    mock.ticks += machine.ticks_per_second;
    unit.odd = toy.odd_cpu == TOY_NO_CPU || toy.odd_cpu == request->cpu;
    if (unit.odd && (toy.hangs || mock.faults_once)) {
        mock.faults_once = false;
        return outcome_set(outcome, VERDICT_FAIL, toy.hangs ? "the CPU hung" : "the CPU took an exception");
    }
    request->body(&cpu, request->context);
    return true;
}

static bool allocate_region(const struct region_request *request, struct region *region, struct outcome *outcome)
{
    *region = (struct region){.physical = GIB, .bytes = request->bytes};
    return !mock.no_memory || outcome_set(outcome, VERDICT_ERROR, "too little memory");
}

static void release_region(struct region *region)
{
    *region = (struct region){0};
}

const struct machine *mock_board(unsigned cpu_count, uint32_t caps)
{
    mock = (struct mock){0};
    machine = *toy_board(cpu_count, ZEN6_SIGNATURE, caps);
    machine.isa = 0;
    machine.visit = visit;
    machine.ticks = ticks;
    machine.allocate_region = allocate_region;
    machine.release_region = release_region;
    return &machine;
}

struct outcome mock_check(const char *line)
{
    struct outcome outcome = {0};
    check_run(&machine, &script_from(line)->commands[0], transcript_begin(), &outcome);
    return outcome;
}
