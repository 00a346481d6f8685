/* The fetch unit. Fetching is speculative and runs ahead of the loop, so most of these are trends. */
#include "lib/check/judge.h"
#include "lib/check/table.h"
#include "lib/check/terms.h"
#include "lib/check/trial.h"
#include "lib/sampler.h"

#define PERIOD       4096U
#define BOTH_PERIOD  1024U
#define BOTH_RECORDS 20U

#define RANDOM_PERIOD        256U
#define RANDOM_STARTS        24U
#define RANDOM_ADDRESSES_MIN 3U

/* Whether the low bits are those of the fetch or of its line is not documented. */
#define PAGE_FRAME BITS(63, 12)

static bool has_status(const struct record *record)
{
    return fetch_status_valid(&record->from->ibs, &record->sample->fetch);
}

static bool completed(const struct record *record)
{
    return has_status(record) && (record->sample->fetch.ctl & FETCH_CTL_COMP);
}

static bool has_l3_status(const struct record *record)
{
    return completed(record) && cpu_has(&record->from->ibs, CAP_ZEN4);
}

static bool is_translated(const struct record *record)
{
    return record_in_kernel(record) && (record->sample->fetch.ctl & FETCH_CTL_PHY_ADDR_VALID);
}

/* A part may hide it, and it then reads 0. */
static bool shows_physical_address(const struct record *record)
{
    return record->sample->fetch.phys_addr;
}

static uint64_t physical_page(const struct record *record)
{
    return record->sample->fetch.phys_addr & record->from->physical_bits & PAGE_FRAME;
}

/* Firmware maps the image at its physical address. */
static uint64_t mapped_page(const struct record *record)
{
    return address_without_alias(record->address) & record->from->physical_bits & PAGE_FRAME;
}

static const struct selector translated = {"records inside the loop with PhyAddrValid", is_translated};

static bool took_time(const struct record *record)
{
    return record->sample->fetch.ctl & FETCH_CTL_LAT;
}

static const struct field page = {"FETCH_PHYSAD's page", .read = physical_page, .right = mapped_page,
                                  .valid = shows_physical_address};
static const struct field complete = {"Comp", REGISTER_BITS(fetch.ctl, FETCH_CTL_COMP)};
static const struct field latency = {"Lat is above 0", .statement = took_time, .valid = completed};
static const struct field cache_miss = {"IcMiss", REGISTER_BITS(fetch.ctl, FETCH_CTL_IC_MISS), .valid = completed};
static const struct field l3_miss = {"FetchL3Miss", REGISTER_BITS(fetch.ctl, FETCH_CTL_L3_MISS),
                                     .valid = has_l3_status};
static const struct field op_cache_miss = {"FetchOcMiss", REGISTER_BITS(fetch.ctl, FETCH_CTL_OC_MISS),
                                           .valid = has_l3_status};
static const struct field tlb_miss = {"L1TlbMiss", REGISTER_BITS(fetch.ctl, FETCH_CTL_L1_TLB_MISS),
                                      .valid = has_status};

static void judge_doubling(const struct evidence *trials, size_t count, struct finding *finding)
{
    (void)count;
    finding_figure(finding, "ops_per_sample=%lu", ops_per_record(trials));
    judge_doubled_period(trials, finding);
}

/* A unit whose buffer is full is not re-armed, so a starved one would catch up then. The times tell. */
static void judge_overlap(const struct capture *capture, struct finding *finding)
{
    for (enum ibs_unit unit = 0; unit < UNIT_COUNT; unit++) {
        const struct sample_buffer *own = &capture->units[unit];
        const struct sample_buffer *other = &capture->units[unit == UNIT_OP ? UNIT_FETCH : UNIT_OP];
        if (own->count < BOTH_RECORDS) {
            finding_broken(finding, "records from both units", "%zu of %u from %s", own->count, BOTH_RECORDS,
                           unit_name(unit));
        } else if (other->count && own->samples[0].tsc > other->samples[other->count - 1].tsc) {
            finding_broken(finding, "records from both units, in turns", "none from %s until the other had its %zu",
                           unit_name(unit), other->count);
        }
    }
}

static void check_both(const struct cpu_ops *cpu, struct evidence *trials, struct finding *finding)
{
    struct evidence *fetch = &trials[UNIT_FETCH];
    struct plan plan = trial_plan(&trials[UNIT_OP], DELIVERY_NMI);
    struct capture capture = trial_capture(&trials[UNIT_OP], BOTH_RECORDS);
    struct sampler_window window = {.step = trial_step, .context = fetch, .budget_ops = trial_budget(fetch, NULL)};
    struct outcome outcome = {0};

    plan.events[UNIT_FETCH] = fetch->event;
    capture.units[UNIT_FETCH] = trial_capture(fetch, BOTH_RECORDS).units[UNIT_FETCH];
    old_sampler_run(cpu, &plan, &capture, &window, &outcome);
    if (finding_take_outcome(finding, &outcome)) {
        judge_overlap(&capture, finding);
    }
}

static size_t distinct_addresses(const struct evidence *trial)
{
    size_t distinct = 0;
    for (size_t i = 0; i < trial->count; i++) {
        size_t first = 0;
        while (trial->samples[first].fetch.lin_addr != trial->samples[i].fetch.lin_addr) {
            first++;
        }
        distinct += first == i && kernel_holds(trial->job.kernel, trial->samples[i].fetch.lin_addr);
    }
    return distinct;
}

/* The same code follows each start, so only RandEn, or the core's own noise, moves its first sample. */
static void check_random(const struct cpu_ops *cpu, struct evidence *trial, struct finding *finding)
{
    struct sampler_window window = {.step = trial_step, .context = trial, .budget_ops = trial_budget(trial, NULL)};
    struct outcome outcome = {0};
    for (unsigned start = 0; start < RANDOM_STARTS && outcome.verdict == VERDICT_PASS; start++) {
        struct plan plan = trial_plan(trial, DELIVERY_POLLED);
        struct capture capture = trial_capture(trial, 1);
        old_sampler_run(cpu, &plan, &capture, &window, &outcome);
        trial->taken = trial->count += capture.units[UNIT_FETCH].count;
    }
    trial->done_ops = window.done_ops;
    finding_figure(finding, "addresses=%zu", distinct_addresses(trial));
    if (finding_take_outcome(finding, &outcome) && judge_enough(trial, finding) &&
        distinct_addresses(trial) < RANDOM_ADDRESSES_MIN) {
        finding_broken(finding, "first samples at three addresses or more", "%zu addresses in %u starts",
                       distinct_addresses(trial), RANDOM_STARTS);
    }
}

#define FETCHES(name, selector, ...)                                                                                   \
    TRIAL(.kernel = (name), .event.unit = UNIT_FETCH, .chosen = &(selector), __VA_ARGS__)

static const struct check checks[] = {
    {"fetch.sample", "The fetch unit samples, interrupts and re-arms", KIND_RULE, FROM_LINUX, CAP_FETCH_SAM,
     .gate_of = CAP_FETCH_SAM, TRIALS(FETCHES("check_adds", all_records, .wanted = 8))},
    {"fetch.linear", "Most fetch addresses lie in the running loop", KIND_TREND, FROM_WORKLOAD, CAP_FETCH_SAM,
     TRIALS(FETCHES("check_adds", all_records, .wanted = 24, .expect = {MOST(in_kernel, 1)}))},
    {"fetch.physical", "FETCH_PHYSAD is in the page that the address maps to", KIND_RULE, FROM_REGISTERS, CAP_FETCH_SAM,
     TRIALS(FETCHES("check_cold_itlb", translated, .code_high = true, .expect = {RIGHT(page)}))},
    {"fetch.period", "Twice the period gives half the samples", KIND_TREND, FROM_REGISTERS, CAP_FETCH_SAM,
     TRIALS(FETCHES("check_adds", all_records, .label = "work", .event.period = PERIOD, .wanted = 12),
            FETCHES("check_adds", all_records, .event.period = 2 * PERIOD, .wanted = 12)),
     .judge = judge_doubling},
    {"fetch.complete", "Most fetches of a steady loop complete, and take some time", KIND_TREND, FROM_WORKLOAD,
     CAP_FETCH_SAM,
     TRIALS(FETCHES("check_adds", kernel_records, .label = "hot", .wanted = 24,
                    .expect = {MOST(complete, 1), MOST(latency, 1)}))},
    {"fetch.miss", "Flushed code misses the caches, and a steady loop does not", KIND_TREND, FROM_WORKLOAD,
     CAP_FETCH_SAM, .spoiled_by = ERRATUM_1238,
     TRIALS(FETCHES("check_cold_code", kernel_records, .label = "cold",
                    .expect = {SOME(cache_miss, 1), SOME(op_cache_miss, 1), SOME(l3_miss, 1)}),
            FETCHES("check_lengths", kernel_records, .label = "hot",
                    .expect = {MOST(cache_miss, 0), MOST(op_cache_miss, 0), MOST(l3_miss, 0)}))},
    {"fetch.tlb", "Code misses the instruction TLB after INVLPG, and a steady loop does not", KIND_TREND, FROM_WORKLOAD,
     CAP_FETCH_SAM,
     TRIALS(FETCHES("check_cold_itlb", kernel_records, .label = "cold", .expect = {SOME(tlb_miss, 1)}),
            FETCHES("check_lengths", kernel_records, .label = "hot", .expect = {MOST(tlb_miss, 0)}))},
    {"fetch.random", "With RandEn, the first sample after a start falls on varying fetches", KIND_TREND, FROM_REGISTERS,
     CAP_FETCH_SAM,
     TRIALS(FETCHES("check_far_jumps", all_records, .event.period = RANDOM_PERIOD, .event.rand_en = true,
                    .wanted = RANDOM_STARTS)),
     .procedure = check_random},
    {"fetch.both", "Both units make progress when they run at once", KIND_RULE, FROM_LINUX, BOTH_UNITS,
     TRIALS({.kernel = "check_adds"}, FETCHES("check_adds", all_records, .event.period = BOTH_PERIOD)),
     .procedure = check_both},
};

const struct check_group fetch_group = {"fetch", "The fetch unit", checks, COUNT_OF(checks)};
