/* What the oracle judges in a record. Each field has a check of its own in the group `records`. */
#pragma once

#include "lib/base/bits.h"

enum field {
    FIELD_CONTROL,
    FIELD_RIP,
    FIELD_RIP_VALID,
    FIELD_FOREIGN,
    FIELD_MICROCODE,
    FIELD_TIMING,
    FIELD_KIND,
    FIELD_FLAGS,
    FIELD_BRANCH,
    FIELD_DIRECTION,
    FIELD_RETURN,
    FIELD_FUSED,
    FIELD_TARGET,
    FIELD_MISPREDICT,
    FIELD_ADDRESS_VALID,
    FIELD_WITHHELD,
    FIELD_LINEAR,
    FIELD_PHYSICAL,
    FIELD_WIDTH,
    FIELD_TYPE,
    FIELD_PAGE_SIZE,
    FIELD_STRMST,
    FIELD_REMOTE,
    FIELD_FILTER,
    FIELD_LATENCY_FILTER,
    FIELD_FETCH_LINEAR,
    FIELD_FETCH_PHYSICAL,
    FIELD_NMI,    /* no field of a record: whether its NMI came */
    FIELD_RESULT, /* likewise: whether the sampled code computed what it does unsampled */
    FIELD_COUNT,
};

typedef uint32_t field_set;

#define FIELD_BIT(field) ((field_set)1 << (field))

/* The fields that say which instruction a record belongs to. If one is wrong, the wanted records seem not to come. */
#define FIELDS_OF_IDENTITY                                                                                             \
    (FIELD_BIT(FIELD_RIP) | FIELD_BIT(FIELD_RIP_VALID) | FIELD_BIT(FIELD_FOREIGN) | FIELD_BIT(FIELD_MICROCODE) |       \
     FIELD_BIT(FIELD_KIND) | FIELD_BIT(FIELD_BRANCH) | FIELD_BIT(FIELD_FILTER) | FIELD_BIT(FIELD_FETCH_LINEAR))

struct field_rule {
    const char *id;      /* of its check */
    const char *name;    /* of what it judges */
    unsigned one_in;     /* a healthy part may break it in one record of so many; 0 if only in a rare odd one */
    const char *suspect; /* whom to ask when it fails, where that is not simply the silicon; or NULL */
};

#define STREAMING_SUSPECT "the setup option Streaming Stores Control, if no store has StrmSt; otherwise silicon"

extern const struct field_rule field_rules[FIELD_COUNT];
