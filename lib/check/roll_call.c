#include "lib/check/roll_call.h"

#include "lib/base/text.h"
#include "lib/check/judge.h"
#include "lib/check/terms.h"

/* A period that nothing else asks for, with En clear. */
#define OP_CTL_MARK 0xA5C3U

#define CPUID_TOPOLOGY               0x80000026U
#define CPUID_TOPOLOGY_EBX_CORE_TYPE BITS(31, 28)

enum {
    MIXED,
    STREAMING,
    COLD
};

static const struct check known_loops = {
    .id = "roll_call",
    .needs = CAP_OP_SAM,
    TRIALS([MIXED] = {.kernel = "check_mixed",
                      .event.period = 8192,
                      .pages = PAGES_4K,
                      .chosen = &kernel_records,
                      .expect = {MIXED_EXPECTATIONS}},
           [STREAMING] = {.kernel = "stream_movnti_8",
                          .pages = PAGES_4K,
                          .wanted = 3,
                          .chosen = &marked_stores,
                          .expect = {EVERY(streaming_flag, 1), EVERY(st_op, 1)}},
           [COLD] = {.kernel = "check_cold", .pages = PAGES_4K, .wanted = 5, .chosen = &marked_accesses}),
};

struct roll_visit {
    struct cpu_report *report;
    struct exam *exam;
};

static void place_mark(const struct cpu_ops *cpu, void *context)
{
    struct roll_call *roll_call = context;
    roll_call->marked = cpu_has(&cpu->ibs, CAP_OP_SAM) && cpu->read_msr(MSR_OP_CTL, &roll_call->original_op_ctl) &&
                        cpu->write_msr(MSR_OP_CTL, OP_CTL_MARK);
}

static void remove_mark(const struct cpu_ops *cpu, void *context)
{
    const struct roll_call *roll_call = context;
    cpu->write_msr(MSR_OP_CTL, roll_call->original_op_ctl & ~(OP_CTL_EN | OP_CTL_VAL));
}

static void visit_boot_cpu(struct roll_call *roll_call, const struct machine *machine,
                           void (*body)(const struct cpu_ops *, void *))
{
    struct outcome unused = {0}; /* the roll call's own visit to this CPU reports whatever is wrong with it */
    machine->visit(&(struct visit){machine->board.boot_cpu, body, roll_call, .keep_controls = true}, &unused);
}

void roll_call_begin(struct roll_call *roll_call, const struct machine *machine)
{
    memset(roll_call->reports, 0, machine->board.cpu_count * sizeof *roll_call->reports);
    roll_call->board = &machine->board;
    roll_call->marked = false;
    visit_boot_cpu(roll_call, machine, place_mark);
}

void roll_call_end(struct roll_call *roll_call, const struct machine *machine)
{
    if (roll_call->marked) {
        visit_boot_cpu(roll_call, machine, remove_mark);
    }
}

static uint32_t core_type(const struct cpu_ops *cpu)
{
    bool has_leaf = cpu->cpuid(CPUID_EXTENDED_MAX, 0).eax >= CPUID_TOPOLOGY;
    return has_leaf ? (uint32_t)field_get(cpu->cpuid(CPUID_TOPOLOGY, 0).ebx, CPUID_TOPOLOGY_EBX_CORE_TYPE) : 0;
}

static void look_around(const struct cpu_ops *cpu, void *context)
{
    const struct roll_visit *call = context;
    struct cpu_report *report = call->report;
    struct ibs_route route;
    uint64_t op_ctl = 0;

    report->ibs = cpu->ibs;
    report->core_type = core_type(cpu);
    if (!cpu_has(&cpu->ibs, CAP_OP_SAM)) {
        finding_skipped(&call->exam->finding, "needs %s", cap_name(CAP_OP_SAM));
        return;
    }
    report->saw_mark = cpu->read_msr(MSR_OP_CTL, &op_ctl) && (op_ctl & OP_CTL_MAX_CNT) == OP_CTL_MARK;
    if (!cpu->route(&route, &report->route)) {
        finding_skipped(&call->exam->finding, "no route for the NMI");
    } else if (call->exam->finding.status == STATUS_PASS) {
        exam_measure(cpu, call->exam);
    }
}

/* A refresh makes a load slow now and then, and only a miss that joined another is ever too quick. */
static uint64_t least_dram_latency(const struct evidence *trial)
{
    uint64_t least = 0;
    for (size_t i = 0; i < trial->count; i++) {
        const struct op_regs *op = &trial->samples[i].op;
        uint64_t cycles = field_get(op->data3, OP_DATA3_DC_MISS_LAT);
        if (op_from_dram(&trial->ibs, op) && !(op->data3 & OP_DATA3_NO_MAB_ALLOC) && (!least || cycles < least)) {
            least = cycles;
        }
    }
    return least;
}

void roll_call_visit(struct roll_call *roll_call, struct exam *exam, unsigned cpu, uint64_t seed)
{
    struct cpu_report *report = &roll_call->reports[cpu];
    struct roll_visit call = {report, exam};

    exam_open(exam, &known_loops, cpu, seed);
    report->visited =
        exam->machine->visit(&(struct visit){.cpu = cpu, .body = look_around, .context = &call}, &report->visit);
    if (report->visited) {
        exam_judge(exam);
        report->sampling = exam->finding;
        report->measures[MEASURE_RATE] = exam->trials[MIXED].count ? ops_per_record(&exam->trials[MIXED]) : 0;
        report->measures[MEASURE_LATENCY] = least_dram_latency(&exam->trials[COLD]);
    }
    exam_close(exam);
}
