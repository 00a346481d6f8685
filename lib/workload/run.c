/* What all workloads do alike inside a step. */
#include "lib/workload/type.h"

#define FILLER_ITERATION_BYTES ((uint64_t)ACCESSES_PER_ITERATION * FILLER_WIDTH_BYTES)

bool workload_map(struct workload_run *run, const struct cpu_ops *cpu, struct outcome *outcome)
{
    if (run->kernel->isa & ~cpu->isa) {
        return outcome_set(outcome, VERDICT_UNSUPPORTED, "this CPU cannot run %s, although the boot CPU can",
                           run->kernel->name);
    }
    if ((run->code_region.bytes && !run->installed && !code_install(run, cpu, outcome)) ||
        !cpu->map_window(&run->job.code[0], NULL, outcome)) {
        return false;
    }
    run->base = run->region.bytes ? cpu->map_window(&run->job.data[0], &run->region, outcome) : NULL;
    return run->base || !run->region.bytes;
}

bool workload_holds(const struct workload_run *run, uint64_t address)
{
    return window_holds(&run->job.code[0], address);
}

const struct insn *workload_insn_at(const struct workload_run *run, uint64_t address)
{
    return program_insn_at(run->kernel, address - run->job.code[0].linear);
}

bool workload_prepare(struct workload_run *run, const struct cpu_ops *cpu)
{
    return !run->workload.type->prepare || run->workload.type->prepare(run, cpu);
}

uint64_t workload_step(const struct cpu_ops *cpu, void *context, uint64_t ops)
{
    struct workload_run *run = context;
    if (!run->kernel->insn_count) {
        return code_step(run, cpu, ops);
    }
    uint64_t iterations = max_u64(ops / run->kernel->ops_per_iteration, 1);
    for (uint64_t left = iterations; left;) {
        uint64_t position = run->iterations % run->pass_iterations;
        uint64_t count = min_u64(left, run->pass_iterations - position);
        run->workload.type->advance(run, cpu, position, count);
        run->iterations += count;
        left -= count;
    }
    if (run->base && run->workload.type->verify) {
        run->bytes_moved += iterations * variant_accesses(run->variant) * run->variant->width_bytes;
    }
    return iterations * run->kernel->ops_per_iteration;
}

bool workload_verify(struct workload_run *run, const struct cpu_ops *cpu, struct outcome *outcome)
{
    (void)cpu;
    if (run->workload.type->verify && !run->workload.type->verify(run, outcome)) {
        return false;
    }
    run->verified = 0;
    run->expected = 0;
    return true;
}

uint64_t run_iteration_bytes(const struct workload_run *run)
{
    return variant_accesses(run->variant) * run->workload.stride;
}

uint64_t run_kernel(const struct workload_run *run, const struct cpu_ops *cpu, uint64_t offset, uint64_t iterations,
                    uint64_t value)
{
    const struct job *job = &run->job;
    return cpu->call(&(struct call){job->code[0].linear, job->data[0].linear + offset, iterations, job->stride, value});
}

/* A region is whole pages, so the last iteration may run past the size that was asked for. */
bool run_fill(struct workload_run *run, const struct cpu_ops *cpu)
{
    uint64_t left_bytes = round_up(run->workload.bytes, FILLER_ITERATION_BYTES) - run->prepared;
    uint64_t bytes = min_u64(left_bytes, PIECE_WORDS * WORD_BYTES);
    if (bytes) {
        cpu->call(&(struct call){
            .entry = (uintptr_t)run->filler->entry,
            .base = run->job.data[0].linear + run->prepared,
            .iterations = bytes / FILLER_ITERATION_BYTES,
            .stride = FILLER_WIDTH_BYTES,
            .value = run_filled_word(run, run->prepared),
        });
    }
    run->prepared += bytes;
    return bytes == left_bytes;
}

uint64_t run_filled_word(const struct workload_run *run, uint64_t offset)
{
    return run->seed + offset / FILLER_ITERATION_BYTES;
}

bool run_compare(const struct workload_run *run, const char *what, uint64_t result, uint64_t expected,
                 struct outcome *outcome)
{
    if (result != expected) {
        outcome_set(outcome, VERDICT_FAIL, "%s computed a wrong result: %s is 0x%lx, not 0x%lx, after %lu iterations",
                    run->kernel->name, what, result, expected, run->iterations);
    }
    return true;
}
