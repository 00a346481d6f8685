#include "tests/unit/support/native.h"

#include "arch/isa.h"
#include "arch/kernels/kernels.h"
#include "lib/board/page_tables.h"

#include <stdlib.h>
#include <string.h>

#define WORDS_MAX 16
#define LEFTOVER  0xA5

static bool allocate_region(const struct region_request *request, struct region *region, struct outcome *outcome)
{
    uint64_t bytes = round_up(request->bytes, PAGE_BYTES);
    void *memory = aligned_alloc(PAGE_BYTES, bytes);
    if (!memory) {
        return outcome_set(outcome, VERDICT_ERROR, "too little memory");
    }
    *region = (struct region){.physical = (uintptr_t)memset(memory, LEFTOVER, bytes), .bytes = bytes};
    return true;
}

static void release_region(struct region *region)
{
    free((void *)region->physical);
    *region = (struct region){0};
}

static uint64_t ticks(void)
{
    static uint64_t now;
    return now++;
}

struct machine native_machine(void)
{
    return (struct machine){
        .isa = isa_detect(),
        .kernels = linked_kernels(),
        .allocate_region = allocate_region,
        .release_region = release_region,
        .ticks = ticks,
    };
}

static uint8_t *map(const struct region *region, enum page_size pages, enum memory_type type, struct outcome *outcome)
{
    (void)pages, (void)type, (void)outcome;
    return (uint8_t *)region->physical;
}

static uint64_t run_job(const struct kernel_job *job)
{
    return job->kernel->entry(job->base, job->iterations, job->stride, job->value);
}

struct cpu_ops native_cpu(void)
{
    return (struct cpu_ops){.isa = isa_detect(), .map = map, .run = run_job};
}

bool workload_parse_line(const char *line, struct workload *workload, struct outcome *outcome)
{
    char *copy = strdup(line);
    const char *words[WORDS_MAX];
    size_t count = 0;
    for (char *word = strtok(copy, " "); word && count < WORDS_MAX; word = strtok(NULL, " ")) {
        words[count++] = word;
    }
    bool parsed = workload_parse(words, count, workload, outcome);
    free(copy);
    return parsed;
}

void native_prepare(struct workload_run *run)
{
    struct cpu_ops cpu = native_cpu();
    if (!workload_map(run, &cpu, &(struct outcome){0})) {
        abort();
    }
    while (!workload_prepare(run, &cpu)) {
    }
}

struct outcome native_verify(struct workload_run *run)
{
    struct cpu_ops cpu = native_cpu();
    struct outcome outcome = {0};
    while (!workload_verify(run, &cpu, &outcome)) {
    }
    return outcome;
}
