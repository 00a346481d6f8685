#include "lib/checks/registers.h"

#include "lib/base/random.h"

/* A working unit needs one period. The fetch unit may drop several tags in a row, and a loop may fetch seldom. */
#define VALID_BUDGET_OPS    (256 * KIB)
#define FETCH_BUDGET_FACTOR 4U
#define VALID_STEP_OPS      (4 * KIB)
#define QUIET_OPS           (64 * KIB)

/* The most that a counter counts between a write and the read that follows it, but for an SMI. */
#define COUNT_DRIFT_MAX 2048U
#define COUNT_TRIES     16U

static bool report_fault(struct check *check, const char *access, uint32_t msr)
{
    char advice[LINE_COLUMNS] = "";
    bypass_advise(&check->sampler->ibs, msr, advice, sizeof advice);
    check_wrong(check, FIELD_NONE, "no fault from a register that CPUID advertises", "%s %s (MSR 0x%x) raises #GP.%s",
                access, ibs_register_find(msr)->name, msr, advice);
    return false;
}

bool register_read(struct check *check, uint32_t msr, uint64_t *value)
{
    return check->sampler->cpu->read_msr(msr, value) || report_fault(check, "reading", msr);
}

bool register_write(struct check *check, uint32_t msr, uint64_t value)
{
    return check->sampler->cpu->write_msr(msr, value) || report_fault(check, "writing", msr);
}

static void report_bit(struct check *check, uint32_t msr, unsigned bit, bool is_set, const char *expected,
                       uint64_t read)
{
    enum field field = field_at(&check->sampler->ibs, ibs_register_id(ibs_register_find(msr)), bit);
    struct finding *finding = check_wrong(check, field, expected, "0x%lx; bit %u differs", read, bit);
    enum read_back how = is_set ? READS_1 : READS_0;

    finding->read_back = finding->read_back ? finding->read_back : how;
    finding->bits |= bits_if(finding->read_back == how, BIT(bit));
}

static bool reads_back(struct check *check, uint32_t msr, uint64_t value, uint64_t bits)
{
    uint64_t read = 0;
    if (!register_write(check, msr, value) || !register_read(check, msr, &read)) {
        return false;
    }
    if ((read & bits) == value) {
        return true;
    }
    char expected[SENTENCE_SIZE];
    text_format(expected, sizeof expected, "%s reads back 0x%lx in the bits 0x%lx", ibs_register_find(msr)->name, value,
                bits);
    unsigned bit = (unsigned)__builtin_ctzll((read & bits) ^ value);
    report_bit(check, msr, bit, read & BIT(bit), expected, read);
    return false;
}

bool register_walk(struct check *check, uint32_t msr, uint64_t bits)
{
    if (!bits || !cpu_has_msr(&check->sampler->ibs, msr)) {
        return true;
    }
    bool right = true;
    FOR_EACH_BIT (bit, bits) {
        right &= reads_back(check, msr, BIT(bit), bits);
    }
    return reads_back(check, msr, 0, bits) && right;
}

uint32_t longest_period(const struct check *check, enum ibs_unit unit)
{
    return unit == UNIT_OP && !check_has(check, CAP_OP_CNT_EXT) ? OP_PERIOD_MAX : units[unit].period_max;
}

const struct ibs_event *prepared_event(const struct check *check)
{
    return &check->current.job.events[check->current.unit];
}

static const struct unit *prepared_unit(const struct check *check)
{
    return &units[prepared_event(check)->unit];
}

bool polled_start(struct check *check, struct capture *capture)
{
    struct plan plan = sampler_plan(check->sampler, &check->current.request);
    struct outcome outcome = {0};
    *capture = (struct capture){0};
    FOR_EACH_BIT (unit, events_units(plan.events)) {
        capture->units[unit] = (struct sample_buffer){.samples = check->sampler->samples[unit], .capacity = 1};
    }
    bool started = check->sampler->cpu->start(&plan, capture, &outcome);
    check_outcome(check, &outcome);
    return started;
}

void polled_stop(struct check *check)
{
    struct outcome outcome = {0};
    check->sampler->cpu->stop(&outcome);
    check_outcome(check, &outcome);
}

void with_polled_unit(struct check *check, struct sampling sampling, void (*steps)(struct check *check))
{
    struct capture capture;
    sampling.polled = true;
    if (prepare(check, sampling) && polled_start(check, &capture)) {
        steps(check);
        polled_stop(check);
    }
}

bool disable_unit(struct check *check)
{
    const struct unit *unit = prepared_unit(check);
    uint64_t ctl = 0;
    if (cpu_has_erratum(&check->sampler->ibs, ERRATUM_420) && register_read(check, unit->ctl_msr, &ctl) &&
        (ctl & unit->enable)) {
        register_write(check, unit->ctl_msr, ctl & (unit->enable | unit->valid));
    }
    return register_write(check, unit->ctl_msr, 0);
}

/* A counter may reload only when En rises. */
bool restart_unit(struct check *check, uint32_t period, uint64_t count)
{
    struct ibs_event event = *prepared_event(check);
    event.period = period;
    disable_unit(check);
    check->sampler->cpu->wait_us(DRAIN_US);
    return register_write(check, prepared_unit(check)->ctl_msr, control_ctl(&check->sampler->ibs, &event) | count);
}

static void report_count(struct check *check, unsigned bit, uint64_t written, uint64_t read)
{
    uint32_t msr = prepared_unit(check)->ctl_msr;
    char expected[SENTENCE_SIZE];
    text_format(expected, sizeof expected, "the count in %s reads a little more than the 0x%lx that was written",
                ibs_register_find(msr)->name, written);
    report_bit(check, msr, bit, field_make(read, prepared_unit(check)->count) & BIT(bit), expected, read);
}

/* A count is defined only while the unit runs, so a read can only be near what was written. */
void count_walk(struct check *check, uint32_t period, uint64_t bits)
{
    const struct unit *unit = prepared_unit(check);
    uint64_t set = 0;
    uint64_t clear = 0;
    uint64_t ctl = 0;
    FOR_EACH_BIT (bit, bits) {
        uint64_t written = field_get(BIT(bit), unit->count);
        bool near = false;
        for (unsigned tries = 0; tries < COUNT_TRIES && !(near && (set & BIT(bit))); tries++) {
            /* What the counter adds before the read may carry out of a low bit, so a later try starts lower. */
            uint64_t start = written - min_u64(written, tries * written / COUNT_TRIES);
            if (!restart_unit(check, period, field_make(start, unit->count)) ||
                !register_read(check, unit->ctl_msr, &ctl)) {
                return;
            }
            set |= ctl;
            clear |= ~ctl;
            uint64_t drift =
                (field_get(ctl, unit->count) - start) * unit->count_step + field_get(unit->random_count, unit->count);
            near |= drift <= COUNT_DRIFT_MAX;
            work_for(check, written * unit->count_step < COUNT_DRIFT_MAX ? tries * written : 0);
            register_read(check, unit->ctl_msr, &ctl);
            set |= ctl;
            clear |= ~ctl;
        }
        /* A carry changes the bits below it, so the highest that differs is the one to name. */
        uint64_t wrong = field_make((field_get(ctl, unit->count) ^ written) & ~(COUNT_DRIFT_MAX / unit->count_step - 1),
                                    unit->count);
        if (!near || !(set & BIT(bit))) {
            report_count(check, near || !wrong ? bit : U64_BITS - 1 - (unsigned)__builtin_clzll(wrong), written,
                         field_get(ctl, unit->count));
            return;
        }
    }
    if (bits & ~clear) {
        report_count(check, (unsigned)__builtin_ctzll(bits & ~clear), 0, field_get(ctl, unit->count));
    }
}

bool valid_after(struct check *check, uint64_t ops)
{
    uint64_t ctl = 0;
    work_for(check, ops);
    return register_read(check, prepared_unit(check)->ctl_msr, &ctl) && (ctl & prepared_unit(check)->valid);
}

static bool report_ctl(struct check *check, const char *expected, uint64_t ops)
{
    uint32_t msr = prepared_unit(check)->ctl_msr;
    uint64_t ctl = 0;
    if (register_read(check, msr, &ctl)) {
        uint64_t valid = prepared_unit(check)->valid;
        struct finding *finding = check_wrong(
            check, field_at(&check->sampler->ibs, ibs_register_id(ibs_register_find(msr)), next_bit(valid, 0)),
            expected, "%s is 0x%lx after %lu instructions at period %u", ibs_register_find(msr)->name, ctl, ops,
            prepared_event(check)->period);
        finding->bits = valid;
        finding->read_back = ctl & valid ? TURNS_1 : STAYS_0;
    }
    return false;
}

bool work_until_valid(struct check *check)
{
    uint64_t budget = VALID_BUDGET_OPS * (prepared_unit(check)->samples_ops ? 1 : FETCH_BUDGET_FACTOR);
    for (uint64_t done = 0; done < budget; done += VALID_STEP_OPS) {
        if (valid_after(check, VALID_STEP_OPS)) {
            return true;
        }
    }
    return report_ctl(check, "Val sets", budget);
}

bool stays_quiet(struct check *check, const char *expected)
{
    return !valid_after(check, QUIET_OPS) || report_ctl(check, expected, QUIET_OPS);
}
