#include "lib/oracle/field.h"

/* Healthy parts should hardly ever break these, but no document promises it. */
#define SELDOM 200U

/* No document says how often a valid bit may be clear. A unit that clears it this often is of little use. */
#define OFTEN 4U

const struct field_rule field_rules[FIELD_COUNT] = {
    [FIELD_CONTROL] = {"records.control", 0, NULL},
    [FIELD_RIP] = {"records.rip", 0, NULL},
    [FIELD_RIP_VALID] = {"records.ripvalid", OFTEN, NULL},
    [FIELD_FOREIGN] = {"records.foreign", 32, "firmware that raises a storm of SMIs; otherwise silicon"},
    [FIELD_MICROCODE] = {"records.microcode", 16, "firmware that raises a storm of SMIs; otherwise silicon"},
    [FIELD_TIMING] = {"records.timing", SELDOM, NULL},
    [FIELD_KIND] = {"records.kind", 0, NULL},
    [FIELD_FLAGS] = {"records.flags", 0, NULL},
    [FIELD_BRANCH] = {"records.branch", 0, NULL},
    [FIELD_FUSED] = {"records.fused", 0, NULL},
    [FIELD_TARGET] = {"records.target", 0, NULL},
    [FIELD_MISPREDICT] = {"records.misp", 64, NULL},
    [FIELD_ADDRESS_VALID] = {"records.valid", OFTEN, NULL},
    [FIELD_WITHHELD] = {"records.withheld", SELDOM, NULL},
    [FIELD_LINEAR] = {"records.linear", 0, NULL},
    [FIELD_PHYSICAL] = {"records.physical", 0, NULL},
    [FIELD_WIDTH] = {"records.width", 0, NULL},
    [FIELD_TYPE] = {"records.type", 0, "silicon, or MTRRs that do not make this memory write-back"},
    [FIELD_PAGE_SIZE] = {"records.pagesize", 0, NULL},
    [FIELD_STRMST] = {"records.strmst", 0,
                      "the setup option Streaming Stores Control, if no store has StrmSt; otherwise silicon"},
    [FIELD_REMOTE] = {"records.remote", SELDOM, "silicon, or an SRAT that puts the memory in the wrong node"},
    [FIELD_FILTER] = {"records.filter", 0, NULL},
    [FIELD_LATENCY_FILTER] = {"records.threshold", 32, NULL},
    [FIELD_FETCH_LINEAR] = {"records.fetchlin", 0, NULL},
    [FIELD_FETCH_PHYSICAL] = {"records.fetchphys", 0, NULL},
    [FIELD_NMI] = {"records.nmi", 0, "silicon, or SMM code that swallows NMIs"},
    [FIELD_RESULT] = {"records.result", 0, NULL},
};
