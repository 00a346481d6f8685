/* Fits a workload to the machine: its kernel, its defaults and its memory. */
#include "lib/base/random.h"
#include "lib/workload/type.h"

/* By default the buffer is so much larger than the cache that most accesses go to memory. */
#define CACHE_MULTIPLE    4U
#define DEFAULT_BYTES_MIN (32 * MIB)
#define DEFAULT_BYTES_MAX (2 * GIB)

static const char *extension_name(uint32_t isa)
{
    static const char *const names[] = {"SSE4a", "AVX", "AVX-512", "CLZERO", "MOVDIRI", "MOVDIR64B"};
    return names[__builtin_ctz(isa)];
}

/* Takes the first variant that the parameters allow and the CPU has. */
static bool choose_variant(struct workload_run *run, const struct machine *machine, struct outcome *outcome)
{
    const struct workload_type *type = run->workload.type;
    struct outcome lack = {0};
    for (size_t i = 0; i < type->variant_count; i++) {
        const struct workload_variant *variant = &type->variants[i];
        if (!variant_matches(variant, &run->workload) || !variant_fits(variant, &run->workload, &(struct outcome){0})) {
            continue;
        }
        run->variant = variant;
        run->kernel = variant->kernel ? program_find(&machine->kernels, variant->kernel) : &run->workload.code;
        uint32_t missing = run->kernel->isa & ~machine->isa;
        if (!missing) {
            return true;
        }
        lack = (struct outcome){0};
        outcome_set(&lack, VERDICT_UNSUPPORTED, "%s with width=%u needs %s, which this CPU lacks", variant->instruction,
                    variant->width_bytes, extension_name(missing));
    }
    outcome_merge(outcome, &lack);
    return false;
}

static uint64_t default_bytes(const struct workload_run *run, const struct board *board)
{
    if (run->workload.type->default_bytes) {
        return run->workload.type->default_bytes;
    }
    uint64_t cache_bytes = run->workload.memory == MEMORY_WB ? board->cache_bytes : 0;
    uint64_t bytes = min_u64(max_u64(CACHE_MULTIPLE * cache_bytes, DEFAULT_BYTES_MIN), DEFAULT_BYTES_MAX);
    return max_u64(bytes >> run->workload.halvings, run_iteration_bytes(run));
}

static bool open_buffer(struct workload_run *run, const struct machine *machine, unsigned cpu, struct outcome *outcome)
{
    struct workload *workload = &run->workload;
    if (workload->pages == PAGES_1G && !(machine->isa & ISA_PAGES_1G)) {
        return outcome_set(outcome, VERDICT_UNSUPPORTED, "pages=1g needs 1 GiB pages, which this CPU lacks");
    }
    workload->stride = variant_stride(run->variant, workload);
    if (!workload->bytes) {
        workload->bytes = default_bytes(run, &machine->board);
    }
    if (!run->pass_iterations) {
        run->pass_iterations = workload->bytes / run_iteration_bytes(run);
    }
    struct region_request request = {
        .bytes = workload->bytes,
        .largest_page = workload->pages,
        .placement = workload->placement,
        .node = workload->node,
        .cpu = cpu,
        .unaliased = workload->memory != MEMORY_WB,
    };
    return machine->allocate_region(&request, &run->region, outcome);
}

/* A spare byte, so that code which runs off its end meets a trap. */
static bool open_code(struct workload_run *run, const struct machine *machine, unsigned cpu, struct outcome *outcome)
{
    struct region_request request = {run->kernel->code_bytes + 1U, PAGES_4K, .cpu = cpu, .unaliased = true};
    return machine->allocate_region(&request, &run->code_region, outcome);
}

void run_place(struct workload_run *run, const struct board *board, unsigned cpu)
{
    const struct workload *workload = &run->workload;
    uint64_t alias = workload->code_high ? HIGH_ALIAS_BASE : 0;
    uint64_t entry = (uintptr_t)run->kernel->entry; /* firmware maps the image at its physical address */
    bool own = run->code_region.bytes != 0;
    run->job = (struct job){
        .program = run->kernel,
        .code = {{alias + (own ? CODE_LINEAR : entry), own ? run->code_region.physical : entry,
                  run->kernel->code_bytes + own, own || alias ? PAGES_4K : PAGES_FIRMWARE, .use = WINDOW_CODE}},
        .stride = workload->stride,
        .walk_shift_bytes = workload->type == &load_workload ? CACHE_LINE_BYTES : 0,
    };
    if (run->region.bytes) {
        run->job.data[0] = (struct window){workload->pages == PAGES_FIRMWARE ? run->region.physical : BUFFER_LINEAR,
                                           run->region.physical,
                                           workload->bytes,
                                           workload->pages,
                                           workload->memory,
                                           WINDOW_DATA,
                                           board_reach(board, cpu, run->region.node)};
    }
}

bool workload_open(struct workload_run *run, const struct workload *workload, const struct machine *machine,
                   unsigned cpu, struct outcome *outcome)
{
    uint64_t now = machine->ticks();
    *run = (struct workload_run){
        .workload = *workload,
        .region.node = NODE_UNKNOWN,
        .filler = program_find(&machine->kernels, FILLER_KERNEL),
        .seed = random_next(&now),
        .pass_iterations = workload->type->pass_iterations,
    };
    if (!choose_variant(run, machine, outcome)) {
        return false;
    }
    run->workload.instruction = run->variant->instruction;
    run->workload.width_bytes = run->variant->width_bytes;
    if ((*workload->path && !open_code(run, machine, cpu, outcome)) ||
        (workload_takes(workload->type, PARAMETER_SIZE) && !open_buffer(run, machine, cpu, outcome))) {
        return false;
    }
    run_place(run, &machine->board, cpu);
    return true;
}

void workload_close(struct workload_run *run, const struct machine *machine)
{
    if (run->region.bytes && !run->borrowed) {
        machine->release_region(&run->region);
    }
    if (run->code_region.bytes) {
        machine->release_region(&run->code_region);
    }
}
