#include "lib/diagnosis/account.h"

/* An account must fit this share of the records. The rest may be odd ones, or be wrong for another reason too. */
#define FITS_PERCENT 90U
/* With fewer records, chance makes too many accounts fit. */
#define RECORDS_TO_BE_CERTAIN 4U
/* A condition is free of the failure if so many wrong records were to be expected under it, and none came. */
#define EXPECTED_TO_CLEAR 10U
#define FAMILIES_NAMED    2U

/* The clues of all the failure's CPUs together. */
struct clues {
    struct clue sum; /* but for its `repairs`, which would overflow */
    uint32_t repairs[SAMPLE_REGISTERS][U64_BITS];
    struct bits_seen seen[UNIT_COUNT];
};

static void add_clue(struct clues *clues, const struct clue *clue)
{
    struct clue *sum = &clues->sum;

    sum->offset = sum->valued ? sum->offset : clue->offset;
    sum->unit = clue->unit;
    sum->examined += clue->examined;
    sum->valued += clue->valued;
    sum->wrong_ones |= clue->wrong_ones;
    sum->wrong_zeros |= clue->wrong_zeros;
    sum->swaps += clue->swaps;
    sum->right += clue->right;
    sum->wrong += clue->wrong;
    for (unsigned slot = 0; slot < SAMPLE_REGISTERS; slot++) {
        sum->mended[slot] |= clue->mended[slot];
        sum->repaired_ones[slot] |= clue->repaired_ones[slot];
        sum->repaired_zeros[slot] |= clue->repaired_zeros[slot];
        for (unsigned bit = 0; bit < U64_BITS; bit++) {
            clues->repairs[slot][bit] += clue->repairs[slot][bit];
        }
    }
    for (enum pattern pattern = 0; pattern < PATTERN_COUNT; pattern++) {
        sum->patterns[pattern] +=
            pattern != PATTERN_OFFSET || clue->offset == sum->offset ? clue->patterns[pattern] : 0;
    }
    for (enum condition condition = 0; condition < CONDITION_COUNT; condition++) {
        sum->right_under[condition] += clue->right_under[condition];
        sum->wrong_under[condition] += clue->wrong_under[condition];
    }
}

static void gather(const struct failure *failure, struct clues *clues)
{
    const struct finding *finding = &failure->result->finding;

    FOR_EACH_CPU (cpu, &failure->cpus) {
        struct tally *tally = failure->tallies[cpu];
        if (!tally) {
            continue;
        }
        for (unsigned i = 0; i < UNIT_COUNT * SAMPLE_REGISTERS; i++) {
            unsigned unit = i / SAMPLE_REGISTERS;
            clues->seen[unit].ones[i % SAMPLE_REGISTERS] |= tally->bits_seen[unit].ones[i % SAMPLE_REGISTERS];
            clues->seen[unit].zeros[i % SAMPLE_REGISTERS] |= tally->bits_seen[unit].zeros[i % SAMPLE_REGISTERS];
        }
        FOR_EACH_SYMPTOM (symptom, tally) {
            if (symptom->rule == finding->rule && symptom->field == finding->field && symptom->clue.examined) {
                add_clue(clues, &symptom->clue);
            }
        }
    }
}

static bool fits(uint64_t count, uint64_t of)
{
    return count && count * PERCENT >= of * FITS_PERCENT;
}

/* The bits of the field that have had this value in every record. None if there was no record. */
static uint64_t always(const struct clues *clues, enum field field, bool value)
{
    const struct ibs_register *reg = field_register(field);
    if (!field || reg->slot == NOT_IN_RECORD) {
        return 0;
    }
    uint64_t ones = clues->seen[reg->unit].ones[reg->slot];
    uint64_t zeros = clues->seen[reg->unit].zeros[reg->slot];
    return fields[field].mask & (value ? ones & ~zeros : zeros & ~ones);
}

static struct account account_of_bit(const struct failure *failure, const struct clues *clues, unsigned slot,
                                     unsigned bit)
{
    enum field field = field_at(failure->ibs, ibs_register_id(ibs_register_in_slot(clues->sum.unit, slot)), bit);
    bool was_1 = clues->sum.repaired_ones[slot] & BIT(bit);
    bool was_0 = clues->sum.repaired_zeros[slot] & BIT(bit);
    bool stuck = always(clues, field, was_1) & BIT(bit);

    return (struct account){was_1 && was_0 ? MANNER_FLIPS
                            : was_1        ? stuck ? MANNER_NEVER_0 : MANNER_WRONGLY_1
                            : stuck        ? MANNER_NEVER_1
                                           : MANNER_WRONGLY_0,
                            field, .bits = BIT(bit)};
}

/* Several bits may each mend the records. This ranks them. */
enum likelihood {
    HIDES_THE_FIELD = 1,
    RAISES_A_COUNTER, /* any of its high bits would do that */
    MOVES,
    MOVES_IN_THE_FIELD, /* that broke the rule */
    IS_STUCK,
    IS_STUCK_IN_THE_FIELD,
};

/* The high bits of a healthy counter are never 1 either. One that lies below a bit which moves is another matter. */
static enum likelihood likelihood_of(const struct account *account, enum field broken, const struct clues *clues)
{
    bool own = account->field == broken;
    uint64_t mask = fields[account->field].mask;
    bool is_flag = count_bits(mask) == 1;
    bool is_counter = !is_flag && mask != UINT64_MAX && !(own && clues->sum.valued);
    bool is_low = (mask & ~always(clues, account->field, false)) > account->bits;

    if (account->manner == MANNER_NEVER_0 ||
        (account->manner == MANNER_NEVER_1 && (is_counter ? is_low : own || !is_flag))) {
        return own ? IS_STUCK_IN_THE_FIELD : IS_STUCK;
    }
    if (account->manner == MANNER_NEVER_1 || (is_counter && account->manner == MANNER_WRONGLY_0)) {
        return RAISES_A_COUNTER;
    }
    return own ? MOVES_IN_THE_FIELD : MOVES;
}

static bool has_failed_too(const struct failure *failure, enum field field)
{
    bool failed = false;
    for (const struct account *known = failure->known; known < failure->known + failure->known_count; known++) {
        failed |= known->field == field;
    }
    return failed;
}

/*
 * The one bit whose inversion makes the wrong records right. Some bits only decide whether the rule applies, as DataSrc
 * does for RmtSocket. If the field of such a bit has failed too, either bit may be the cause.
 */
static bool try_one_bit(const struct failure *failure, const struct clues *clues, struct account *best)
{
    enum likelihood most = 0;
    uint32_t most_repairs = 0;
    unsigned fitting = 0;
    unsigned as_likely = 0;

    for (unsigned i = 0; i < SAMPLE_REGISTERS * U64_BITS; i++) {
        uint32_t repairs = clues->repairs[i / U64_BITS][i % U64_BITS];
        if (!fits(repairs, clues->sum.examined)) {
            continue;
        }
        struct account account = account_of_bit(failure, clues, i / U64_BITS, i % U64_BITS);
        bool mends = clues->sum.mended[i / U64_BITS] & BIT(i % U64_BITS);
        enum likelihood likelihood =
            mends ? likelihood_of(&account, failure->result->finding.field, clues) : HIDES_THE_FIELD;
        fitting += mends || has_failed_too(failure, account.field);
        as_likely = likelihood > most ? 1 : as_likely + (likelihood == most);
        if (likelihood > most || (likelihood == most && repairs > most_repairs)) {
            *best = account;
            most = likelihood;
            most_repairs = repairs;
        }
    }
    best->certain = clues->sum.examined >= RECORDS_TO_BE_CERTAIN &&
                    ((fitting == 1 && most > RAISES_A_COUNTER) || (as_likely == 1 && most >= IS_STUCK));
    return most;
}

static bool try_patterns(const struct clues *clues, struct account *account)
{
    static const enum manner manners[PATTERN_COUNT] = {[PATTERN_NEXT_RIP] = MANNER_NEXT_RIP,
                                                       [PATTERN_EARLIER_RIP] = MANNER_EARLIER_RIP,
                                                       [PATTERN_STALE] = MANNER_STALE,
                                                       [PATTERN_SHIFTED_UP] = MANNER_SHIFTED_UP,
                                                       [PATTERN_SHIFTED_DOWN] = MANNER_SHIFTED_DOWN,
                                                       [PATTERN_OFFSET] = MANNER_OFFSET};
    const struct clue *sum = &clues->sum;
    uint64_t wrong = sum->wrong_ones | sum->wrong_zeros;
    bool is_flag = count_bits(fields[account->field].mask) == 1;

    account->certain = sum->examined >= RECORDS_TO_BE_CERTAIN;
    account->offset = sum->offset;
    if (count_bits(wrong) == 2 && fits(sum->swaps, sum->examined) && (sum->wrong_ones & sum->wrong_zeros)) {
        account->manner = MANNER_SWAPPED;
        account->bits = wrong;
        return true;
    }
    for (enum pattern pattern = PATTERN_NEXT_RIP; pattern < (is_flag ? PATTERN_STALE : PATTERN_COUNT); pattern++) {
        if (fits(sum->patterns[pattern], sum->examined)) {
            account->manner = manners[pattern];
            account->field = pattern < PATTERN_STALE ? FIELD_RIP : account->field;
            return true;
        }
    }
    account->certain = false;
    return false;
}

/* A bit of the field that never moves, though some record should have had the other value. */
static bool try_stuck_bits(const struct failure *failure, const struct clues *clues, struct account *account)
{
    const struct finding *finding = &failure->result->finding;
    uint64_t mask = fields[finding->field].mask;
    uint64_t ones = always(clues, finding->field, true);
    uint64_t zeros = always(clues, finding->field, false);

    if (clues->sum.valued) {
        ones &= clues->sum.wrong_ones;
        zeros &= clues->sum.wrong_zeros;
    } else if (fields[finding->field].validity == VALID_SETTING) {
        return false;
    } else if (zeros != mask) {
        zeros &= finding->bits;
    }
    account->manner = ones ? MANNER_NEVER_0 : MANNER_NEVER_1;
    account->bits = ones ? ones : zeros;
    account->certain = true;
    return account->bits;
}

enum condition condition_family_end(enum condition first)
{
    return first < CONDITION_HALF    ? CONDITION_HALF
           : first < CONDITION_PAGES ? CONDITION_PAGES
           : first < CONDITION_TYPE  ? CONDITION_TYPE
           : first < CONDITION_REACH ? CONDITION_REACH
                                     : CONDITION_COUNT;
}

/* Returns the records under the family's conditions that are free of the failure, and the others in `under`. */
static uint64_t records_cleared(const struct clue *sum, enum condition first, uint64_t *under)
{
    uint64_t wrong = 0;
    uint64_t chances = 0;
    uint64_t cleared = 0;

    *under = 0;
    for (enum condition condition = first; condition < condition_family_end(first); condition++) {
        *under |= bits_if(sum->wrong_under[condition], BIT(condition));
        wrong += sum->wrong_under[condition];
        *(sum->wrong_under[condition] ? &chances : &cleared) +=
            sum->wrong_under[condition] + sum->right_under[condition];
    }
    bool tells =
        fits(wrong, sum->wrong) && wrong >= EXPECTED_TO_CLEAR && cleared * wrong >= EXPECTED_TO_CLEAR * chances;
    return tells ? cleared : 0;
}

/* Conditions go together in the programs, so only the families that clear most records are named. */
static void find_conditions(const struct clue *sum, struct account *account)
{
    account->wrong = sum->wrong;
    account->chances = sum->wrong + sum->right;
    for (unsigned named = 0; named < FAMILIES_NAMED; named++) {
        uint64_t most = 0;
        uint64_t best = 0;
        for (enum condition first = 0; first < CONDITION_COUNT; first = condition_family_end(first)) {
            uint64_t under;
            uint64_t cleared = records_cleared(sum, first, &under);
            best = cleared > most && !(under & account->only_under) ? under : best;
            most = best == under ? cleared : most;
        }
        account->only_under |= best;
        account->chances -= named ? 0 : most;
    }
}

bool accounts_name_same_bits(const struct account *a, const struct account *b)
{
    return a->field == b->field && a->bits == b->bits;
}

static bool fits_too(const struct clues *clues, const struct account *known)
{
    const struct ibs_register *reg = field_register(known->field);
    return count_bits(known->bits) == 1 && reg->unit == clues->sum.unit && reg->slot != NOT_IN_RECORD &&
           2 * clues->repairs[reg->slot][next_bit(known->bits, 0)] > clues->sum.examined;
}

static bool is_seen_elsewhere(const struct failure *failure)
{
    const struct finding *finding = &failure->result->finding;
    bool seen = false;

    for (unsigned cpu = 0; cpu < failure->cpu_count && !rules[finding->rule].one_in; cpu++) {
        struct tally *tally = cpu_set_has(&failure->cpus, cpu) ? NULL : failure->tallies[cpu];
        for (unsigned i = 0; tally && i < tally->symptom_count; i++) {
            const struct symptom *symptom = &tally->symptoms[i];
            seen |= symptom->wrong_in_all && symptom->rule == finding->rule && symptom->field == finding->field;
        }
    }
    return seen;
}

static struct account account_of_records(const struct failure *failure, const struct clues *clues)
{
    enum field field = failure->result->finding.field;
    struct account of_bit = {MANNER_WRONG, .field = field};
    struct account of_field = of_bit;
    bool has_bit = try_one_bit(failure, clues, &of_bit);
    bool has_pattern = try_patterns(clues, &of_field);

    if (has_bit && (of_bit.certain || !has_pattern || (of_field.manner == MANNER_OFFSET && of_bit.field == field))) {
        return of_bit;
    }
    if (has_pattern || try_stuck_bits(failure, clues, &of_field)) {
        return of_field;
    }
    bool several = 2 * clues->sum.patterns[PATTERN_SEVERAL] > clues->sum.examined && clues->sum.unit == UNIT_OP;
    return (struct account){several ? MANNER_SEVERAL : MANNER_WRONG, .field = several ? FIELD_RIP : field};
}

struct account account_of(const struct failure *failure)
{
    const struct finding *finding = &failure->result->finding;
    static const enum manner manners[] = {[READS_0] = MANNER_READS_0,
                                          [READS_1] = MANNER_READS_1,
                                          [STAYS_0] = MANNER_NEVER_1,
                                          [TURNS_1] = MANNER_WRONGLY_1};
    struct clues clues = {0};

    if (finding->read_back) {
        return (struct account){manners[finding->read_back], finding->field, finding->bits,
                                .certain = finding->read_back <= READS_1};
    }
    gather(failure, &clues);
    struct account account = account_of_records(failure, &clues);
    if (failure->known_count && !accounts_name_same_bits(failure->known, &account) &&
        fits_too(&clues, failure->known)) {
        return *failure->known;
    }
    account.seen_elsewhere = is_seen_elsewhere(failure);
    if (account.manner > MANNER_NEVER_0) {
        find_conditions(&clues.sum, &account);
    }
    return account;
}
