#include "lib/checks/look.h"

#include "lib/base/random.h"
#include "lib/checks/company.h"

bool check_applies(struct check *check, const struct ibs_cpu *cpu)
{
    const struct check_info *info = check->info;
    uint32_t missing = info->needs & ~cpu->caps;
    if (missing) {
        return check_skip(check, "needs %s", cap_name(missing));
    }
    if (cpu->generation < info->since) {
        return check_skip(check, "needs %s or later", generation_name(info->since));
    }
    if (cpu_has_erratum(cpu, info->spoiled_by)) {
        return check_skip(check, "erratum %s", erratum_find(cpu->errata & info->spoiled_by)->id);
    }
    if (cpu->generation == GENERATION_ZEN3 && (info->spoiled_by & ERRATUM_1238)) {
        /* AMD lists it for Milan alone, and does not say that the same core is free of it elsewhere. */
        return check_skip(check, "erratum %s may apply", erratum_find(ERRATUM_1238)->id);
    }
    return true;
}

void look_begin(struct check *check, const struct check_info *info, unsigned look)
{
    static const unsigned scales[LOOKS] = {1, 4, 8};
    check->info = info;
    check->look = look;
    check->scale = scales[look];
    check->result = (struct check_result){.status = STATUS_PASS};
    check->judged = false;
    check->not_given = NULL;
    check->current.job.data[0] = (struct window){0};
}

/* So that a check draws the same numbers alone as in a full run, and no two checks or CPUs the same. */
static uint64_t seed_of(const struct check *check, uint64_t seed)
{
    for (const char *letter = check->info->id; *letter; letter++) {
        seed = random_next(&seed) + (uint8_t)*letter;
    }
    seed += check->number * LOOKS + check->look;
    return random_next(&seed);
}

/* Whoever still waits for this CPU would wait in vain. */
static void release_company(struct check *check)
{
    if (check->partner) {
        barrier_break(&check->pair);
        barrier_break(&check->partner->pair);
        barrier_break(&check->share.turn);
        barrier_break(&check->partner->share.turn);
    } else if (check->info->company == WITH_ALL || check->info->across_cpus) {
        barrier_break(&check->suite->barrier);
    }
}

static struct check *enter(const struct cpu_ops *cpu, const struct runner *runner)
{
    struct check *check = runner->suite.checks[cpu->number];
    check->cpu = cpu;
    check->ibs = cpu->ibs;
    sampler_enter(&check->sampler, cpu);
    return check;
}

static void run_check(const struct cpu_ops *cpu, void *context)
{
    struct check *check = enter(cpu, context);
    if (!cpu->ibs.caps && (check->info->needs || !check->info->across_cpus)) {
        check_dead(check, "IBS, as the boot CPU has", "CPUID Fn8000_0001 ECX bit 10 (IBS) is clear");
    } else if (check_applies(check, &cpu->ibs)) {
        check->info->run(check);
    }
    /* The records came, but the part withholds the field. That is no pass. */
    if (check->not_given && !check->judged) {
        check_skip(check, "no record gives %s", check->not_given);
    }
    release_company(check);
}

static void run_wave(struct runner *runner, const struct check_info *info, const struct cpu_set *wave)
{
    runner->suite.barrier =
        (struct barrier){.parties = cpu_set_count(wave), .ticks_per_second = runner->suite.machine->ticks_per_second};
    dispatch_step(&runner->dispatch, &(struct step){.cpus = wave, .body = run_check, .context = runner});
    FOR_EACH_CPU (cpu, wave) {
        const struct step_end *end = &runner->dispatch.ends[cpu];
        if (!end->ran) {
            check_outcome(runner->suite.checks[cpu], &end->outcome);
        }
        if (end->lost) {
            runner_cpu(runner, cpu)->lost_in = info;
        }
    }
}

void look_run(struct runner *runner, const struct check_info *info, unsigned look, const struct cpu_set *cpus)
{
    const struct machine *machine = runner->suite.machine;
    FOR_EACH_CPU (cpu, cpus) {
        struct check *check = runner->suite.checks[cpu];
        look_begin(check, info, look);
        check->sampler.random = seed_of(check, runner->seed);
        check->pair = (struct barrier){.parties = 2, .ticks_per_second = machine->ticks_per_second};
        share_begin(&check->share, machine->ticks_per_second);
    }
    bool announces = runner->announces && !look && !info->of_field;
    if (announces && runner->dispatch.together) {
        ktap_start(&runner->ktap, info, cpus);
    }
    for (struct cpu_set waiting = *cpus; cpu_set_next(&waiting, 0) < CPUS_MAX;) {
        struct cpu_set wave = {0};
        if (runner->dispatch.together) {
            wave = company_next_wave(&machine->board, info->company, &waiting);
        } else {
            unsigned cpu = cpu_set_next(&waiting, 0);
            cpu_set_add(&wave, cpu);
            cpu_set_remove(&waiting, cpu);
            if (announces) {
                ktap_start(&runner->ktap, info, &wave);
            }
        }
        runner->suite.together = runner->dispatch.together;
        run_wave(runner, info, &wave);
    }
}

struct hook_call {
    const struct runner *runner;
    void (*hook)(struct check *check);
};

static void run_hook(const struct cpu_ops *cpu, void *context)
{
    const struct hook_call *call = context;
    call->hook(enter(cpu, call->runner));
}

void look_around(struct runner *runner, void (*hook)(struct check *check))
{
    struct cpu_set boot = {0};
    struct hook_call call = {runner, hook};
    cpu_set_add(&boot, runner->suite.machine->board.boot_cpu);
    if (hook) {
        dispatch_step(&runner->dispatch, &(struct step){&boot, run_hook, &call, .keep_controls = true});
    }
}
