#include "lib/check/examine.h"

#include "lib/base/random.h"
#include "lib/check/judge.h"
#include "lib/check/trial.h"
#include "lib/ibs/filter.h"

#define TRIAL_RECORDS_MAX 1024U

/* Ends the sampling well before the visit would be taken for hung. */
#define SAMPLING_SECONDS (VISIT_TIMEOUT_SECONDS * 2 / 3)

bool check_applies(const struct check *check, const struct ibs_cpu *cpu, struct finding *finding)
{
    uint32_t missing = check->needs & ~cpu->caps;
    if (missing) {
        return finding_skipped(finding, "needs %s", cap_name(missing));
    }
    if (cpu->generation < check->since) {
        return finding_skipped(finding, "needs %s or later", generation_name(check->since));
    }
    if (cpu_has_erratum(cpu, check->spoiled_by)) {
        return finding_skipped(finding, "erratum %s", erratum_find(cpu->errata & check->spoiled_by)->id);
    }
    if (cpu->generation == GENERATION_ZEN3 && (check->spoiled_by & ERRATUM_1238)) {
        /* AMD lists it for Milan alone, and does not say that the same core is free of it elsewhere. */
        return finding_skipped(finding, "erratum %s may apply", erratum_find(ERRATUM_1238)->id);
    }
    return true;
}

static bool find_kernel(const struct machine *machine, struct evidence *evidence, struct outcome *outcome)
{
    evidence->job.kernel = program_find(&machine->kernels, evidence->trial->kernel);
    return evidence->job.kernel || outcome_set(outcome, VERDICT_ERROR, "no kernel %s", evidence->trial->kernel);
}

static bool isa_suffices(const struct evidence *evidence, uint32_t isa, struct outcome *outcome)
{
    if (evidence->job.kernel->isa & ~isa) {
        return outcome_set(outcome, VERDICT_UNSUPPORTED, "this CPU cannot run %s", evidence->trial->kernel);
    }
    return evidence->trial->pages != PAGES_1G || (isa & ISA_PAGES_1G) ||
           outcome_set(outcome, VERDICT_UNSUPPORTED, "needs 1G pages");
}

static bool same_memory(const struct trial *a, const struct trial *b)
{
    return a->pages == b->pages && a->memory == b->memory && a->placement == b->placement &&
           a->footprint == b->footprint;
}

/* Trials that ask for the same memory share it. */
static bool find_region(struct exam *exam, size_t index, unsigned cpu, struct outcome *outcome)
{
    struct evidence *evidence = &exam->trials[index];
    const struct trial *trial = evidence->trial;
    for (const struct evidence *other = exam->trials; other < evidence; other++) {
        if (other->region.bytes && same_memory(other->trial, trial)) {
            evidence->region = other->region;
            return true;
        }
    }
    struct region_request request = {.bytes = TRIAL_REGION_BYTES + trial->footprint,
                                     .largest_page = trial->pages,
                                     .placement = trial->placement,
                                     .cpu = cpu,
                                     .evict = trial->memory != MEMORY_WB};
    struct region region = {0};
    if (!exam->machine->allocate_region(&request, &region, outcome)) {
        return false;
    }
    evidence->region = region;
    evidence->owns_region = true;
    return true;
}

static bool open_trial(struct exam *exam, size_t index, unsigned cpu, struct outcome *outcome)
{
    const struct machine *machine = exam->machine;
    struct evidence *evidence = &exam->trials[index];
    const struct trial *trial = evidence->trial;
    bool remote = trial->placement == PLACE_OTHER_SOCKET;

    if ((remote && machine->board.socket_count < 2) || (trial->suits && !trial->suits(&machine->board))) {
        return outcome_set(outcome, VERDICT_UNSUPPORTED, "needs two sockets");
    }
    return find_kernel(machine, evidence, outcome) && isa_suffices(evidence, machine->isa, outcome) &&
           find_region(exam, index, cpu, outcome);
}

/* Many a small board has no free gigabyte that is aligned. */
static bool dispensable(const struct trial *trial, const struct outcome *why)
{
    return trial->optional && (why->verdict == VERDICT_UNSUPPORTED || trial->pages == PAGES_1G);
}

bool exam_open(struct exam *exam, const struct check *check, unsigned cpu, uint64_t seed)
{
    size_t room = min_u64(EXAM_RECORDS / max_u64(check->trial_count, 1), TRIAL_RECORDS_MAX);
    size_t left_out = 0;
    exam->check = check;
    exam->seed = seed;
    exam->finding = finding_new(check->kind);
    for (size_t i = 0; i < check->trial_count; i++) {
        exam->trials[i] =
            (struct evidence){.trial = &check->trials[i], .samples = exam->records + i * room, .room = room};
    }
    for (size_t i = 0; i < check->trial_count; i++) {
        struct outcome outcome = {0};
        exam->trials[i].left_out = !open_trial(exam, i, cpu, &outcome);
        left_out += exam->trials[i].left_out;
        if (exam->trials[i].left_out && (!dispensable(&check->trials[i], &outcome) || left_out == check->trial_count)) {
            return finding_take_outcome(&exam->finding, &outcome);
        }
    }
    return true;
}

void exam_close(struct exam *exam)
{
    for (size_t i = 0; i < exam->check->trial_count; i++) {
        if (exam->trials[i].owns_region) {
            exam->machine->release_region(&exam->trials[i].region);
        }
    }
}

/* So that a check draws the same numbers alone as in a full run, and no two checks the same. */
static uint64_t trial_seed(const struct exam *exam, size_t index)
{
    uint64_t seed = exam->seed;
    for (const char *letter = exam->check->id; *letter; letter++) {
        seed = random_next(&seed) + (uint8_t)*letter;
    }
    return seed + index;
}

static bool sample_trials(const struct cpu_ops *cpu, struct exam *exam, struct outcome *outcome)
{
    uint64_t deadline = cpu->ticks() + SAMPLING_SECONDS * exam->machine->ticks_per_second;
    const struct evidence *control = NULL;
    for (size_t i = 0; i < exam->check->trial_count; i++) {
        struct evidence *evidence = &exam->trials[i];
        if (evidence->left_out) {
            continue;
        }
        if (!isa_suffices(evidence, cpu->isa, outcome) || !trial_prepare(cpu, evidence, trial_seed(exam, i), outcome)) {
            return false;
        }
        if (!exam->check->procedure &&
            !trial_sample(cpu, evidence, trial_budget(evidence, control), deadline, outcome)) {
            return false;
        }
        control = event_is_filtered(&evidence->event) ? control : evidence;
    }
    return true;
}

void exam_measure(const struct cpu_ops *cpu, void *context)
{
    struct exam *exam = context;
    struct outcome outcome = {0};
    if (!cpu->ibs.caps) {
        finding_failed(&exam->finding, "IBS, as the boot CPU has", "CPUID Fn8000_0001 ECX bit 10 (IBS) is clear");
    } else if (check_applies(exam->check, &cpu->ibs, &exam->finding) && sample_trials(cpu, exam, &outcome) &&
               exam->check->procedure) {
        exam->check->procedure(cpu, exam->trials, &exam->finding);
    }
    finding_take_outcome(&exam->finding, &outcome);
}

void exam_judge(struct exam *exam)
{
    const struct check *check = exam->check;
    if (exam->finding.status == STATUS_PASS && !check->procedure) {
        (check->judge ? check->judge : judge_expectations)(exam->trials, check->trial_count, &exam->finding);
    }
}

bool examine(struct exam *exam, const struct check *check, unsigned cpu, uint64_t seed)
{
    struct outcome outcome = {0};
    bool ended = !exam_open(exam, check, cpu, seed) ||
                 exam->machine->visit(&(struct visit){.cpu = cpu, .body = exam_measure, .context = exam}, &outcome);
    finding_take_outcome(&exam->finding, &outcome);
    exam_judge(exam);
    exam_close(exam);
    return ended;
}
