/* Which op was sampled, and of what kind it is. */
#include "lib/check/judge.h"
#include "lib/check/registers.h"
#include "lib/check/table.h"
#include "lib/check/terms.h"
#include "lib/check/trial.h"
#include "lib/sampler.h"

/* For each of two loops. Some 800 in all have an address, so one that is wrong once in 100 escapes 1 run in 3,000. */
#define STEADY_RECORDS 600U
#define STEADY(name)                                                                                                   \
    TRIAL(.kernel = (name), .pages = PAGES_4K, .chosen = &kernel_records, .wanted = STEADY_RECORDS,                    \
          .expect = {MIXED_EXPECTATIONS})

#define INTACT_PERIOD  512U
#define INTACT_RECORDS 48U

static bool has_rip(const struct record *record)
{
    return op_rip_valid(&record->from->ibs, &record->sample->op);
}

static const struct selector records_with_rip = {"records without RipInvalid", has_rip};

/* Each load of check_loads has an address of its own, which tells the instruction without RIP. */
static bool loaded_a_slot(const struct record *record)
{
    const struct op_regs *op = &record->sample->op;
    uint64_t offset = op->lin_addr - (uintptr_t)record->from->job.base;
    return record_in_kernel(record) && (op->data3 & OP_DATA3_LD_OP) && (op->data3 & OP_DATA3_LIN_ADDR_VALID) &&
           offset < TRIAL_REGION_BYTES;
}

static bool rip_names_the_load(const struct record *record)
{
    return record_at(record, INSN_MARKED) && record->sample->op.lin_addr == own_linear_address.right(record);
}

static const struct selector slot_loads = {"records of a load from the buffer", loaded_a_slot};
static const struct field no_skid = {"RIP is the load that uses DC_LINAD", .statement = rip_names_the_load};

static bool times_are_in_order(const struct record *record)
{
    uint64_t since_tag = field_get(record->sample->op.data, OP_DATA_TAG_TO_RET);
    return since_tag && since_tag >= field_get(record->sample->op.data, OP_DATA_COMP_TO_RET);
}

static const struct field times_in_order = {"TagToRetCtr is above 0 and at least CompToRetCtr",
                                            .statement = times_are_in_order};

static void watch_record(const struct cpu_ops *cpu, struct evidence *trial, struct finding *finding)
{
    uint64_t ctl = 0;
    uint64_t held[MSR_DC_PHYSAD - MSR_OP_RIP + 1] = {0};
    if (!work_until_valid(cpu, trial, &ctl, finding)) {
        return;
    }
    for (uint32_t i = 0; i < COUNT_OF(held); i++) {
        register_read(cpu, MSR_OP_RIP + i, &held[i], finding);
    }
    trial_work(cpu, trial, PERIOD_STEP * (uint64_t)trial->event.period);
    for (uint32_t i = 0; i < COUNT_OF(held); i++) {
        uint64_t now = 0;
        if (register_read(cpu, MSR_OP_RIP + i, &now, finding) && now != held[i]) {
            finding_broken(finding, "the record stays as it is while Val is set", "%s went from 0x%lx to 0x%lx",
                           ibs_register_find(MSR_OP_RIP + i)->name, held[i], now);
        }
    }
}

static void check_hold(const struct cpu_ops *cpu, struct evidence *trial, struct finding *finding)
{
    with_polled_unit(cpu, trial, finding, watch_record);
}

struct sums {
    const struct kernel_job *job;
    uint64_t right;
    uint64_t wrong; /* the last that differed */
    uint64_t runs, wrong_runs;
};

static uint64_t step_and_compare(const struct cpu_ops *cpu, void *context, uint64_t ops)
{
    struct sums *sums = context;
    uint64_t sum = cpu->run(sums->job);
    (void)ops;
    sums->runs++;
    if (sum != sums->right) {
        sums->wrong = sum;
        sums->wrong_runs++;
    }
    return sums->job->iterations * sums->job->kernel->ops_per_iteration;
}

static void check_intact(const struct cpu_ops *cpu, struct evidence *trial, struct finding *finding)
{
    struct sums sums = {.job = &trial->job};
    struct plan plan = trial_plan(trial, DELIVERY_NMI);
    struct capture capture = trial_capture(trial, INTACT_RECORDS);
    struct sampler_window window = {
        .step = step_and_compare, .context = &sums, .budget_ops = trial_budget(trial, NULL)};
    struct outcome outcome = {0};

    sums.right = cpu->run(&trial->job);
    old_sampler_run(cpu, &plan, &capture, &window, &outcome);
    trial->taken = trial->count = capture.units[UNIT_OP].count;
    trial->done_ops = window.done_ops;
    if (finding_take_outcome(finding, &outcome) && judge_enough(trial, finding) && sums.wrong_runs) {
        char expected[EXPECTED_SIZE];
        text_format(expected, sizeof expected, "the sum 0x%lx, as without sampling", sums.right);
        finding_broken(finding, expected, "0x%lx; %lu of %lu runs differ", sums.wrong, sums.wrong_runs, sums.runs);
    }
}

static const struct field brn_fuse = {"BrnFuse", REGISTER_BITS(op.data, OP_DATA_BRN_FUSE)};
static const struct field microcode = {"Microcode", REGISTER_BITS(op.data, OP_DATA_MICROCODE)};

/* Reserved bits may be fields that are not public yet. */
static void observe_extras(const struct evidence *trials, size_t count, struct finding *finding)
{
    struct op_regs seen = {0};
    for (const struct evidence *trial = trials; trial < trials + count; trial++) {
        finding_figure(finding, "%s_BrnFuse=%zu/%zu %s_Microcode=%zu/%zu", trial->trial->label,
                       evidence_count(trial, &brn_fuse), trial->count, trial->trial->label,
                       evidence_count(trial, &microcode), trial->count);
        for (size_t i = 0; i < trial->count; i++) {
            seen.ctl |= trial->samples[i].op.ctl & OP_CTL_RESERVED;
            seen.data |= trial->samples[i].op.data & OP_DATA_RESERVED;
            seen.data2 |= trial->samples[i].op.data2 & OP_DATA2_RESERVED;
        }
    }
    finding_figure(finding, "reserved_ctl=0x%lx reserved_data=0x%lx reserved_data2=0x%lx", seen.ctl, seen.data,
                   seen.data2);
}

static const struct check checks[] = {
    {"op.rip", "A valid RIP lies in the running loop, at the start of an instruction", KIND_RULE, FROM_REGISTERS,
     CAP_OP_SAM,
     TRIALS({.kernel = "check_lengths",
             .chosen = &records_with_rip,
             .wanted = 32,
             .expect = {MOST(in_kernel, 1), EVERY(at_instruction, 1)}})},
    {"op.skid", "RIP is the sampled instruction itself, not a neighbour", KIND_RULE, FROM_LINUX, CAP_OP_SAM,
     TRIALS({.kernel = "check_loads", .chosen = &slot_loads, .expect = {EVERY(no_skid, 1)}})},
    {"op.plain", "An op on registers alone has no LdOp, StOp or BrnRet", KIND_RULE, FROM_REGISTERS, CAP_OP_SAM,
     TRIALS({.kernel = "check_lengths", .expect = {EVERY(ld_op, 0), EVERY(st_op, 0), EVERY(brn_ret, 0)}})},
    {"op.load", "A load has LdOp and no StOp", KIND_RULE, FROM_REGISTERS, CAP_OP_SAM,
     TRIALS({.kernel = "check_loads", .expect = {EVERY(ld_op, 1), EVERY(st_op, 0)}})},
    {"op.store", "A store has StOp and no LdOp", KIND_RULE, FROM_REGISTERS, CAP_OP_SAM,
     TRIALS({.kernel = "check_stores", .expect = {EVERY(st_op, 1), EVERY(ld_op, 0)}})},
    {"op.rmw", "An add to memory shows LdOp and StOp, in one record or in several", KIND_RULE, FROM_REGISTERS,
     CAP_OP_SAM, TRIALS({.kernel = "check_memory_adds", .label = "add", .expect = {SOME(ld_op, 1), SOME(st_op, 1)}})},
    {"op.stale", "LdOp, StOp and BrnRet are never left over from the record before", KIND_RULE, FROM_REGISTERS,
     CAP_OP_SAM,
     TRIALS(
         {.kernel = "check_mixed", .wanted = 32, .expect = {RIGHT(own_ld_op), RIGHT(own_st_op), RIGHT(own_brn_ret)}})},
    {"op.timing", "An op retires after its tag, and completes in between", KIND_RULE, FROM_REGISTERS, CAP_OP_SAM,
     TRIALS({.kernel = "check_lengths", .expect = {NEARLY_ALL(times_in_order)}})},
    {"op.hold", "The record does not change while Val stays set", KIND_RULE, FROM_REGISTERS, CAP_OP_SAM,
     TRIALS({.kernel = "check_mixed"}), .procedure = check_hold},
    {"op.steady", "Each of 1,200 records agrees with its instruction in kind, addresses and target", KIND_RULE,
     FROM_REGISTERS, CAP_OP_SAM, TRIALS(STEADY("check_mixed"), STEADY("check_loads"))},
    {"op.intact", "Heavy sampling does not change what the code computes", KIND_RULE, FROM_WORKLOAD, CAP_OP_SAM,
     TRIALS({.kernel = "check_sum", .event.period = INTACT_PERIOD, .chosen = &all_records, .wanted = INTACT_RECORDS}),
     .procedure = check_intact},
    {"op.extras", "BrnFuse and Microcode, for a compare with its branch and for STOSQ; reserved bits", KIND_OBSERVATION,
     FROM_NOWHERE, CAP_OP_SAM,
     TRIALS({.kernel = "check_fusable", .label = "compare", .periods = 64},
            {.kernel = "check_string", .label = "stosq", .periods = 64}),
     .judge = observe_extras},
};

const struct check_group op_group = {"op", "Which op was sampled, and of what kind it is", checks, COUNT_OF(checks)};
