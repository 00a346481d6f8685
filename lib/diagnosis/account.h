/* The simplest account of one failure: which bits of which register, and how they are wrong. */
#pragma once

#include "lib/result/results.h"
#include "lib/run/tally.h"

/* From the account that says most to the one that says least. */
enum manner {
    MANNER_READS_0, /* where software wrote 1 */
    MANNER_READS_1,
    MANNER_NEVER_1,
    MANNER_NEVER_0,
    MANNER_WRONGLY_0,
    MANNER_WRONGLY_1,
    MANNER_FLIPS,
    MANNER_SWAPPED,
    MANNER_NEXT_RIP, /* from here on it is of a whole field, and names no bit */
    MANNER_EARLIER_RIP,
    MANNER_STALE,
    MANNER_SHIFTED_UP,
    MANNER_SHIFTED_DOWN,
    MANNER_OFFSET,
    MANNER_SEVERAL,
    MANNER_WRONG,
    MANNER_COUNT,
};

struct account {
    enum manner manner;
    enum field field;    /* FIELD_NONE if the failure is of no field */
    uint64_t bits;       /* of its register; 0 if it names none */
    bool certain;        /* no other bit fits the records as well */
    bool seen_elsewhere; /* a CPU that has not failed has had such a record too */
    uint64_t offset;
    uint64_t wrong, chances; /* records; both 0 if they were not counted */
    uint64_t only_under;     /* a bit for each enum condition of the wrong records, in the families that matter */
};

/* One failure, in all the results and on all the CPUs that have it. */
struct failure {
    const struct result *result; /* that says most of it */
    struct cpu_set cpus;
    struct tally *const *tallies; /* by CPU; NULL for one that has none */
    unsigned cpu_count;
    const struct ibs_cpu *ibs;

    /* The accounts of the run's failures from an earlier pass. The first is taken if it fits this failure too. */
    const struct account *known;
    unsigned known_count;
};

struct account account_of(const struct failure *failure);
bool accounts_name_same_bits(const struct account *a, const struct account *b);

/* The family that begins at this condition ends before the one that is returned. */
enum condition condition_family_end(enum condition first);
