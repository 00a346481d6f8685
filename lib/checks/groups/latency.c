/*
 * Each latency field against the same accesses, timed by the core's clock. No source gives the exact relation, so
 * closeness is a trend, and only a gross difference is past its outer bound.
 */
#include "lib/base/text.h"
#include "lib/checks/expect.h"
#include "lib/checks/table.h"
#include "lib/run/odds.h"

#define L1_FOOTPRINT (8 * KIB)
#define L2_FOOTPRINT (256 * KIB)

/* With a power of two of lines, these make one cycle through them all, which no prefetcher follows. */
#define LINK_MULTIPLIER 0x9E3779B5U
#define LINK_INCREMENT  0x7F4A7C15U

/* What the control flushes lies so far from the lines and the page that the program uses. */
#define CONTROL_STRIDE (128 * KIB)

#define TIMED_OPS     (32 * KIB)
#define MILLISECONDS  4U
#define MISS_PERIOD   512U
#define RECORDS_LEAST 12U

/* A clock by which DRAM takes fewer cycles than this does not count the core's waiting. An emulator's does not. */
#define DRAM_CYCLES_LEAST 20U

/* Bounds on a mean, from the timed cycles: so many percent of them, and so many cycles more or fewer. */
struct closeness {
    struct values percent;
    uint64_t slack;
};

struct relation {
    struct closeness likely, possible;
};

static const struct relation of_a_miss = {{{60, 150}, 20}, {{40, 250}, 30}};

/* A page walk or a fetch overlaps other work, and INVLPG empties more than the one entry. */
static const struct relation of_a_refill = {{{20, 300}, 60}, {{5, 500}, 200}};

struct mean {
    enum field field, only_with; /* a flag that a record must have to count, or FIELD_NONE */
    const struct ibs_cpu *cpu;
    uint64_t count, sum, squares;
};

static bool observe(void *context, const struct record *record)
{
    struct mean *mean = context;
    const struct sample *sample = record->sample;

    if (!mean->only_with ||
        (field_is_valid(mean->cpu, mean->only_with, sample) && field_value(mean->cpu, mean->only_with, sample))) {
        uint64_t cycles =
            field_is_valid(mean->cpu, mean->field, sample) ? field_value(mean->cpu, mean->field, sample) : 0;
        mean->count++;
        mean->sum += cycles;
        mean->squares += cycles * cycles;
    }
    return true;
}

static struct mean sample_mean(struct check *check, struct sampling sampling, struct mean mean)
{
    mean.cpu = &check->sampler->ibs;
    sampling.event.period = sampling.event.unit == UNIT_OP ? MISS_PERIOD : 0;
    sampling.records = RECORDS_LEAST;
    sampling.milliseconds = MILLISECONDS;
    sampling.observer = (struct observer){observe, &mean};
    return sample(check, sampling).ran ? mean : (struct mean){0};
}

static bool is_close(const struct mean *mean, struct values timed, struct closeness closeness)
{
    uint64_t reported = mean->sum / mean->count;
    uint64_t error = 2 * odds_root((mean->squares / mean->count - reported * reported) / mean->count);
    return reported + error + closeness.slack >= timed.least * closeness.percent.least / PERCENT &&
           reported <= timed.most * closeness.percent.most / PERCENT + error + closeness.slack;
}

static void judge_mean(struct check *check, const struct sampling *sampling, struct mean mean, struct values timed,
                       const struct relation *relation)
{
    /* Where the flag never comes, the check of that flag says so. */
    if (!mean.count) {
        return;
    }
    uint64_t reported = mean.sum / mean.count;
    uint64_t middle = (timed.least + timed.most) / 2;

    /* Lines that all CPUs share may be nearer to one CPU, so their latency is not compared between cores. */
    if (sampling->memory) {
        check_figure(check, reported, "%s_reported", sampling->label);
    } else {
        check_cycles(check, reported, mean.field, "%s_reported", sampling->label);
    }
    check_figure(check, middle, "%s_timed", sampling->label);
    if (!is_close(&mean, timed, relation->likely)) {
        char expected[SENTENCE_SIZE];
        text_format(expected, sizeof expected, "a mean %s near the %lu cycles that the clock gives (%s, %s)",
                    fields[mean.field].name, middle, sampling->label, check->current.job.program->name);
        check_report(check, BASIS_CHANCE, !is_close(&mean, timed, relation->possible), mean.field, expected,
                     "%lu, over %lu records", reported, mean.count);
    }
}

static void expect_close(struct check *check, struct sampling sampling, struct mean mean, uint64_t timed,
                         const struct relation *relation)
{
    judge_mean(check, &sampling, sample_mean(check, sampling, mean), IS(timed), relation);
}

/* The prepared program's cycles for each of its `accesses` in an iteration. */
static uint64_t time_prepared(struct check *check, uint64_t stride, uint64_t accesses)
{
    struct call call = check->current.call;

    call.stride = stride;
    call.iterations = TIMED_OPS / check->current.job.program->ops_per_iteration;
    check->sampler->cpu->call(&call);
    uint64_t start = sampler_cycles(check->sampler);
    check->sampler->cpu->call(&call);
    return (sampler_cycles(check->sampler) - start) / (call.iterations * accesses);
}

static unsigned count_marked(const struct program *program)
{
    unsigned count = 0;
    for (const struct insn *insn = program->insns; insn < program->insns + program->insn_count; insn++) {
        count += (insn->flags & INSN_MARKED) != 0;
    }
    return (unsigned)max_u64(count, 1);
}

/* What one miss of a cold program costs, beyond its control. */
static uint64_t time_miss(struct check *check, enum kernel program)
{
    if (!prepare(check, (struct sampling){.program = program})) {
        return 0;
    }
    unsigned misses = count_marked(check->current.job.program);
    uint64_t cold = time_prepared(check, 0, misses);
    return cold - min_u64(cold, time_prepared(check, CONTROL_STRIDE, misses));
}

/* Returns what a load from DRAM takes; or 0, and the check is left out, if the clock does not see that. */
static uint64_t time_dram(struct check *check)
{
    uint64_t cycles = time_miss(check, KERNEL_check_chained_misses);
    if (cycles < DRAM_CYCLES_LEAST && !check->over) {
        check->missing = "a latency that this CPU's clock can time";
        check->missing_is_excused = true;
    }
    return cycles < DRAM_CYCLES_LEAST ? 0 : cycles;
}

static struct sampling chase(const char *label, const struct slice *memory, uint64_t footprint)
{
    return (struct sampling){KERNEL_check_chase, label, .memory = memory, .pages = PAGES_2M, .footprint = footprint};
}

static void link_lines(struct check *check, struct sampling sampling)
{
    uint32_t lines = (uint32_t)(sampling.footprint / CACHE_LINE_BYTES);
    for (uint32_t line = prepare(check, sampling) ? 0 : lines; line < lines; line++) {
        uint32_t next = (line * LINK_MULTIPLIER + LINK_INCREMENT) % lines * CACHE_LINE_BYTES;
        memcpy(check->current.data + (size_t)line * CACHE_LINE_BYTES, &next, sizeof next);
    }
}

/* All CPUs read these lines. */
static void link_l3_lines(struct check *check)
{
    if (check->suite->l3.bytes) {
        link_lines(check, chase(NULL, &check->suite->l3, L3_FOOTPRINT));
    }
}

static uint64_t time_chase(struct check *check, struct sampling sampling)
{
    if (!sampling.memory) {
        link_lines(check, sampling);
    }
    if (!prepare(check, sampling)) {
        return 0;
    }
    /* One pass through all the lines warms them. */
    check->sampler->cpu->call(
        &(struct call){check->current.call.entry, check->current.call.base,
                       sampling.footprint / CACHE_LINE_BYTES / count_marked(check->current.job.program),
                       .stride = check->current.call.stride});
    return time_prepared(check, check->current.call.stride, count_marked(check->current.job.program));
}

static void miss_latency_is_true(struct check *check)
{
    const struct mean latency = {.field = FIELD_DC_MISS_LAT};
    const struct sampling chases[] = {chase("L1", NULL, L1_FOOTPRINT), chase("L2", NULL, L2_FOOTPRINT),
                                      chase("L3", &check->suite->l3, L3_FOOTPRINT)};
    uint64_t dram = time_dram(check);
    uint64_t hit = 0;

    for (size_t i = 0; dram && i < COUNT_OF(chases); i++) {
        uint64_t before = time_chase(check, chases[i]);
        struct mean mean = sample_mean(check, chases[i], latency);
        hit = i ? hit : before;
        before -= min_u64(before, hit);

        /* Other CPUs may have moved the shared lines meanwhile, so those are timed again if the records disagree. */
        bool may_have_moved = chases[i].memory && mean.count && !is_close(&mean, IS(before), of_a_miss.likely);
        uint64_t after = may_have_moved ? max_u64(time_chase(check, chases[i]), hit) - hit : before;
        judge_mean(check, &chases[i], mean, BETWEEN(min_u64(before, after), max_u64(before, after)), &of_a_miss);
    }
    if (dram) {
        expect_close(check, (struct sampling){KERNEL_check_chained_misses, .label = "DRAM"}, latency, dram, &of_a_miss);
    }
}

static void retire_time_is_true(struct check *check)
{
    uint64_t dram = time_dram(check);
    if (dram) {
        expect_close(check, (struct sampling){KERNEL_check_chained_misses, .label = "DRAM"},
                     (struct mean){.field = FIELD_TAG_TO_RET}, dram,
                     &(struct relation){{{60, 180}, 100}, {{35, 300}, 300}});
    }
}

static void expect_true_refill(struct check *check, struct sampling sampling, struct mean mean)
{
    if (time_dram(check)) {
        expect_close(check, sampling, mean, time_miss(check, sampling.program), &of_a_refill);
    }
}

static void walk_latency_is_true(struct check *check)
{
    expect_true_refill(check, (struct sampling){KERNEL_check_one_walk, .label = "walk"},
                       (struct mean){FIELD_TLB_REFILL_LAT, .only_with = FIELD_L1_TLB_MISS});
}

static void fetch_latency_is_true(struct check *check)
{
    expect_true_refill(check, (struct sampling){KERNEL_check_one_cold_line, "DRAM", .event.unit = UNIT_FETCH},
                       (struct mean){FIELD_FETCH_LAT, .only_with = FIELD_FETCH_L2_MISS});
}

static void code_walk_latency_is_true(struct check *check)
{
    expect_true_refill(check, (struct sampling){KERNEL_check_one_code_walk, "walk", .event.unit = UNIT_FETCH},
                       (struct mean){FIELD_ITLB_REFILL_LAT, .only_with = FIELD_L2_ITLB_MISS});
}

static const enum field counters[] = {FIELD_COMP_TO_RET,    FIELD_TAG_TO_RET, FIELD_DC_MISS_LAT,
                                      FIELD_TLB_REFILL_LAT, FIELD_FETCH_LAT,  FIELD_ITLB_REFILL_LAT};

/* A bit counts as reached once this many records have it. By chance, a lower bit is seldom 0 in all of them. */
#define RECORDS_TO_REACH 8U
#define COUNTER_BITS     16U

struct counter_reach {
    const struct ibs_cpu *cpu;
    uint32_t times_set[COUNT_OF(counters)][COUNTER_BITS];
    uint64_t reached[COUNT_OF(counters)];
};

static bool note_reach(void *context, const struct record *record)
{
    struct counter_reach *reach = context;
    for (size_t i = 0; i < COUNT_OF(counters); i++) {
        if (field_register(counters[i])->unit == record->unit &&
            field_is_valid(reach->cpu, counters[i], record->sample)) {
            uint64_t cycles = field_value(reach->cpu, counters[i], record->sample);
            FOR_EACH_BIT (bit, cycles) {
                reach->reached[i] |= bits_if(++reach->times_set[i][bit] >= RECORDS_TO_REACH, BIT(bit));
            }
        }
    }
    return true;
}

/*
 * A counter that reaches some bit passes through all the lower ones. The two below the highest may seldom be set. A few
 * slow records can reach far and leave bits out, so a second look goes by how far several of its own records reach.
 */
static void counter_bits_move(struct check *check)
{
    static const enum kernel programs[] = {KERNEL_check_hits_and_misses, KERNEL_check_tlb_hits_and_misses,
                                           KERNEL_check_cold_code, KERNEL_check_cold_itlb};
    const struct tally *tally = &check->sampler->tally;
    struct counter_reach reach = {.cpu = &check->sampler->ibs};

    for (size_t i = 0; i < COUNT_OF(programs) && (i < 2 || check_has(check, CAP_FETCH_SAM)); i++) {
        sample(check, (struct sampling){programs[i], .event.unit = i < 2 ? UNIT_OP : UNIT_FETCH, .milliseconds = 1,
                                        .observer = {note_reach, &reach}});
    }
    for (size_t i = 0; i < COUNT_OF(counters) && !check->over; i++) {
        const struct ibs_register *reg = field_register(counters[i]);
        const struct bits_seen *seen = &tally->bits_seen[reg->unit];
        uint64_t ones = field_get(seen->ones[reg->slot], fields[counters[i]].mask);
        uint64_t never_0 = ones & ~field_get(seen->zeros[reg->slot], fields[counters[i]].mask);
        uint64_t reached = check->attempt ? reach.reached[i] : ones;
        uint64_t run = reached & reached / 2;
        uint64_t never_1 = run ? ~ones & (BIT(U64_BITS - 1 - (unsigned)__builtin_clzll(run)) - 1) : 0;

        if (cpu_has_field(&check->sampler->ibs, counters[i]) && (never_0 | never_1)) {
            check_report(check, BASIS_CHANCE, never_0 > 1, counters[i], "each low bit of a latency both set and clear",
                         "in %s the bits 0x%lx are never %u", fields[counters[i]].name, never_0 ? never_0 : never_1,
                         !never_0)
                ->bits = field_make(never_1, fields[counters[i]].mask);
        }
    }
}

#define TIMED KIND_TREND, FROM_WORKLOAD

static const struct check_info checks[] = {
    {"latency.load", "DcMissLat is near what loads from L1, L2, L3 and DRAM take by the clock", TIMED, CAP_OP_SAM,
     .run = miss_latency_is_true, .before = link_l3_lines, .since = GENERATION_ZEN1, .schedule = WITH_QUIET_CCX},
    {"latency.retire", "Between fences, TagToRetCtr is near what a load from DRAM takes by the clock", TIMED,
     CAP_OP_SAM, .run = retire_time_is_true, .since = GENERATION_ZEN3, .schedule = WITH_QUIET_CORE},
    {"latency.walk", "TlbRefillLat is of the order of what a page walk takes by the clock", TIMED, CAP_OP_SAM,
     .run = walk_latency_is_true, .since = GENERATION_ZEN1, .schedule = WITH_QUIET_CORE},
    {"latency.fetch", "A fetch's Lat is of the order of what a line of code from DRAM takes by the clock", TIMED,
     CAP_FETCH_SAM, .run = fetch_latency_is_true, .since = GENERATION_ZEN1, .schedule = WITH_QUIET_CORE},
    {"latency.codewalk", "ItlbRefillLat is of the order of what a page walk for code takes by the clock", TIMED,
     CAP_FETCH_SAM | CAP_FETCH_CTL_EXTD, .run = code_walk_latency_is_true, .since = GENERATION_ZEN1,
     .schedule = WITH_QUIET_CORE},
    {"latency.bits", "Each low bit of each latency has been both set and clear", TIMED, CAP_OP_SAM,
     .run = counter_bits_move, .since = GENERATION_ZEN1},
};

const struct check_group latency_group = {"latency", "The latencies against the core's clock", checks,
                                          COUNT_OF(checks)};
