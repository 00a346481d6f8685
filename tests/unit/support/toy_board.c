#include "tests/unit/support/toy_board.h"

#include "lib/base/random.h"
#include "lib/ibs/control.h"
#include "tests/unit/support/native.h"

#include <stdlib.h>

#define CPUS_MAX         1024
#define TICKS_PER_SECOND 1000000

struct toy toy;

static struct machine machine;
static struct board_cpu cpus[CPUS_MAX];

static struct toy_unit {
    bool odd;
    const struct plan *plan;
    struct capture *capture;
    uint64_t random;
    uint64_t counted_ops;
} unit;

static bool unit_is(unsigned sampling)
{
    return unit.odd && toy.sampling == sampling;
}

static struct op_regs made_up_record(const struct kernel_job *job)
{
    const struct insn *site = &job->kernel->insns[random_below(&unit.random, job->kernel->insn_count)];
    struct op_regs op = {
        .ctl = control_ctl(&machine.ibs, &unit.plan->events[UNIT_OP]) | OP_CTL_VAL,
        .rip = (uintptr_t)job->kernel->entry + site->offset,
    };
    if (site->flags & INSN_MARKED) {
        op.data2 = site->flags & INSN_STREAMING && cpu_has(&machine.ibs, CAP_STRMST) ? OP_DATA2_STRM_ST : 0;
        op.data3 = OP_DATA3_LIN_ADDR_VALID | (site->flags & INSN_STORE ? OP_DATA3_ST_OP : OP_DATA3_LD_OP);
        op.lin_addr = (uintptr_t)job->base;
    }
    if (unit.odd && toy.spoil) {
        toy.spoil(&op);
    }
    return op;
}

static bool filter_keeps(const struct ibs_event *event, const struct op_regs *op)
{
    if (!event->strmst && !event->ldlat) {
        return true;
    }
    bool wanted = event->strmst && (op->data2 & OP_DATA2_STRM_ST); /* no load is ever slow here */
    return unit_is(TOY_FILTER_IGNORED) || (wanted && !unit_is(TOY_FILTER_STALLS));
}

static uint64_t run(const struct kernel_job *job)
{
    if (unit.capture && !unit_is(TOY_DEAD) && !unit_is(TOY_NMI_LOST)) {
        const struct ibs_event *event = &unit.plan->events[UNIT_OP];
        struct sample_buffer *buffer = &unit.capture->units[UNIT_OP];
        unit.counted_ops += job->iterations * job->kernel->ops_per_iteration;
        for (; unit.counted_ops >= event->period; unit.counted_ops -= event->period) {
            struct op_regs op = made_up_record(job);
            if (buffer->count < buffer->capacity && filter_keeps(event, &op)) {
                buffer->samples[buffer->count++].op = op;
            }
        }
    }
    return native_cpu().run(job);
}

static bool start(const struct plan *plan, struct capture *capture, struct outcome *outcome)
{
    (void)outcome;
    unit.plan = plan;
    unit.capture = capture;
    return true;
}

static void count(void)
{
}

static void rescue(void)
{
    unit.capture->lost += unit_is(TOY_NMI_LOST);
}

static bool stop(struct outcome *outcome)
{
    (void)outcome;
    unit.capture = NULL;
    return true;
}

static bool visit(const struct visit *request, struct outcome *outcome)
{
    static struct cpu_ops cpu;
    if (!cpu.run) {
        cpu = native_cpu();
    }
    cpu = (struct cpu_ops){machine.ibs,    machine.isa,    .ticks = machine.ticks, .map = cpu.map, .run = run,
                           .start = start, .count = count, .rescue = rescue,       .stop = stop};
    toy.visits++;
    unit.odd = toy.odd_cpu == TOY_NO_CPU || toy.odd_cpu == request->cpu;
    if (unit.odd && toy.hangs) {
        return outcome_set(outcome, VERDICT_FAIL, "the CPU hung");
    }
    request->body(&cpu, request->context);
    return true;
}

static void *allocate(size_t bytes, const char *purpose, struct outcome *outcome)
{
    (void)purpose, (void)outcome;
    return calloc(1, bytes);
}

static bool aborted(void)
{
    return toy.visits_until_escape && toy.visits >= toy.visits_until_escape;
}

const struct machine *toy_board(unsigned cpu_count, uint32_t signature, uint32_t caps)
{
    toy = (struct toy){.odd_cpu = TOY_NO_CPU};
    unit = (struct toy_unit){0};
    unsigned per_socket = (cpu_count + 1) / 2;
    for (unsigned cpu = 0; cpu < cpu_count; cpu++) {
        cpus[cpu] = (struct board_cpu){
            cpu * TOY_APIC_ID_SPACING, cpu / per_socket, cpu % per_socket, 0, NODE_UNKNOWN, true, true,
        };
    }
    machine = native_machine();
    machine.ibs = ibs_cpu_from_caps(signature, caps);
    machine.board = (struct board){.cpus = cpus, .cpu_count = cpu_count, .socket_count = cpu_count > 1 ? 2 : 1};
    machine.ticks_per_second = TICKS_PER_SECOND;
    machine.visit = visit;
    machine.allocate = allocate;
    machine.release = free;
    machine.aborted = aborted;
    return &machine;
}
