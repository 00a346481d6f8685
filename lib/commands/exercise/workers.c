#include "lib/commands/exercise/workers.h"

#include "lib/base/text.h"
#include "lib/commands/exercise/failure.h"

/* Between two steps the boot CPU looks for Esc, and reports. */
#define STEPS_PER_SECOND 20U

bool workers_open(struct workers *workers)
{
    struct invocation *run = workers->run;
    const struct machine *machine = run->machine;
    workers->dispatch = (struct dispatch){machine, run->out, "progress: ", .chosen = run->cpus,
                                          .one_at_a_time = run->command->one_at_a_time};
    if (!dispatch_open(&workers->dispatch, &run->outcome) ||
        !arena_open(&workers->arena, machine, &run->cpus, &run->outcome)) {
        return false;
    }
    workers->by_cpu = machine->allocate(machine->board.cpu_count * sizeof(void *), "the CPUs' state", &run->outcome);
    FOR_EACH_CPU (cpu, &run->cpus) {
        struct worker *worker =
            workers->by_cpu ? machine->allocate(sizeof *worker, "the CPUs' state", &run->outcome) : NULL;
        if (!worker) {
            return false;
        }
        workers->by_cpu[cpu] = worker;
        worker->index = workers->count++;
        worker->tester.slices = &workers->arena.slices[cpu];
        worker->tester.sampler.machine = machine;
        worker->tester.sampler.cpu_count = cpu_set_count(&run->cpus);
        worker->tester.sampler.random = run->command->seed + cpu;
    }
    workers->working = run->cpus;
    dispatch_gather(&workers->dispatch);
    return true;
}

void workers_close(struct workers *workers)
{
    const struct machine *machine = workers->run->machine;
    dispatch_close(&workers->dispatch);
    arena_close(&workers->arena, machine);
    if (workers->by_cpu) {
        FOR_EACH_CPU (cpu, &workers->run->cpus) {
            if (workers->by_cpu[cpu]) {
                machine->release(workers->by_cpu[cpu]);
            }
        }
        machine->release((void *)workers->by_cpu);
    }
}

static bool has_work(const struct workers *workers, const struct worker *worker)
{
    return !workers->programs || worker->programs < workers->programs;
}

/* All CPUs begin with the same program. After it each has its own, and every other one is steered. */
static uint64_t next_number(const struct workers *workers, struct worker *worker, bool steered)
{
    uint64_t from = workers->run->command->exercise.from;
    if (!worker->programs) {
        return from;
    }
    uint64_t group = from / FOCUS_COUNT + 1 + (worker->programs - 1) * workers->count + worker->index;
    return program_number(group, steered ? steer(&worker->steering, &worker->coverage, &worker->repertoire)
                                         : (struct focus){0});
}

static void count_symptoms(struct worker *worker, const struct program *program)
{
    const struct symptoms *seen = &worker->seen;
    for (symptom_set rest = seen->failing; rest; rest &= rest - 1) {
        struct symptom_count *count = &worker->counts[first_symptom(rest)];
        const struct insn *insn = program_insn_at(program, symptom_offset(seen, first_symptom(rest)));
        count->failing++;
        count->kinds |= insn ? 1U << insn_kind(insn->flags) : 0;
    }
    for (symptom_set rest = seen->once; rest; rest &= rest - 1) {
        worker->counts[first_symptom(rest)].once++;
    }
}

/* Returns whether the CPU may go on without a word. */
static bool run_next_program(const struct workers *workers, struct worker *worker)
{
    bool steered = worker->programs % 2;
    struct test test = {workers->replay, ROUND_RECORDS, ALL_SYMPTOMS, &worker->coverage, steered};
    if (!test.listing) {
        worker->number = next_number(workers, worker, steered);
        generate(&worker->repertoire, workers->run->command->seed, worker->number, &worker->listing);
        test.listing = &worker->listing;
    }
    /* A rerun has one program, and must meet a rare failure again. */
    if (workers->programs == 1 || workers->replay) {
        test.records = PROGRAM_RECORDS_MAX;
    }
    bool ran = tester_run(&worker->tester, &test, &worker->seen, &worker->outcome);
    worker->programs += ran;
    count_symptoms(worker, &test.listing->program);
    return ran && !(worker->seen.failing & ~workers->failed) && !(worker->seen.once & ~workers->warned);
}

static struct worker *enter(const struct workers *workers, const struct cpu_ops *cpu)
{
    struct worker *worker = workers->by_cpu[cpu->number];
    sampler_enter(&worker->tester.sampler, cpu);
    if (!worker->repertoire.deck_size) {
        repertoire_init(&worker->repertoire, &cpu->ibs, cpu->isa);
    }
    return worker;
}

static void advance(const struct cpu_ops *cpu, void *context)
{
    const struct workers *workers = context;
    struct worker *worker = enter(workers, cpu);
    uint64_t end_ticks = cpu->ticks() + workers->run->machine->ticks_per_second / STEPS_PER_SECOND;
    while (run_next_program(workers, worker) && has_work(workers, worker) && cpu->ticks() < end_ticks) {
    }
}

static void retry(const struct cpu_ops *cpu, void *context)
{
    const struct workers *workers = context;
    struct worker *worker = enter(workers, cpu);
    tester_run(&worker->tester, workers->retry, &worker->retried, &worker->outcome);
}

static bool has_stopped(const struct workers *workers, unsigned cpu)
{
    return cpu_set_has(&workers->working, cpu) && workers->by_cpu[cpu]->outcome.verdict != VERDICT_PASS;
}

/* CPUs that stop for one cause are reported together. */
static void take_step(struct workers *workers, const struct step *step)
{
    dispatch_step(&workers->dispatch, step);
    FOR_EACH_CPU (cpu, step->cpus) {
        if (!workers->dispatch.ends[cpu].ran) {
            struct worker *worker = workers->by_cpu[cpu];
            outcome_merge(&worker->outcome, &workers->dispatch.ends[cpu].outcome);
            worker->seen.failing = worker->seen.once = 0; /* their details may be missing */
        }
    }
    FOR_EACH_CPU (first, step->cpus) {
        if (!has_stopped(workers, first)) {
            continue;
        }
        struct cpu_set alike = {0};
        FOR_EACH_CPU (cpu, step->cpus) {
            if (has_stopped(workers, cpu) &&
                text_equal(workers->by_cpu[cpu]->outcome.cause, workers->by_cpu[first]->outcome.cause)) {
                cpu_set_add(&alike, cpu);
                cpu_set_remove(&workers->working, cpu);
            }
        }
        failure_report_stop(workers, &alike);
    }
}

struct cpu_set workers_advance(struct workers *workers)
{
    struct cpu_set cpus = {0};
    FOR_EACH_CPU (cpu, &workers->working) {
        if (has_work(workers, workers->by_cpu[cpu])) {
            cpu_set_add(&cpus, cpu);
        }
    }
    if (cpu_set_count(&cpus)) {
        take_step(workers, &(struct step){&cpus, advance, .context = workers});
    }
    return cpus;
}

struct cpu_set workers_retry(struct workers *workers, const struct cpu_set *cpus, const struct test *test)
{
    struct cpu_set able = {0};
    struct cpu_set failing = {0};
    FOR_EACH_CPU (cpu, cpus) {
        if (cpu_set_has(&workers->working, cpu)) {
            cpu_set_add(&able, cpu);
        }
    }
    workers->retry = test;
    if (cpu_set_count(&able)) {
        take_step(workers, &(struct step){&able, retry, .context = workers});
    }
    FOR_EACH_CPU (cpu, &able) {
        if (cpu_set_has(&workers->working, cpu) && workers->by_cpu[cpu]->retried.failing) {
            cpu_set_add(&failing, cpu);
        }
    }
    return failing;
}
