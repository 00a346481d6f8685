#include "lib/oracle/field.h"

/* Healthy parts should hardly ever break these, but no document promises it. */
#define SELDOM 200U

/* No document says how often a valid bit may be clear. A unit that clears it this often is of little use. */
#define OFTEN 4U

const struct field_rule field_rules[FIELD_COUNT] = {
    [FIELD_CONTROL] = {"records.control", "its control register", 0, NULL},
    [FIELD_RIP] = {"records.rip", "RIP", 0, NULL},
    [FIELD_RIP_VALID] = {"records.ripvalid", "RipInvalid", OFTEN, NULL},
    [FIELD_FOREIGN] = {"records.foreign", "RIP", 32, "firmware that raises a storm of SMIs; otherwise silicon"},
    [FIELD_MICROCODE] = {"records.microcode", "Microcode", 32,
                         "firmware that raises a storm of SMIs; otherwise silicon"},
    [FIELD_TIMING] = {"records.timing", "the retire counters", SELDOM, NULL},
    [FIELD_KIND] = {"records.kind", "LdOp and StOp", 0, NULL},
    [FIELD_FLAGS] = {"records.flags", "the flags of an access", 0, NULL},
    [FIELD_BRANCH] = {"records.branch", "BrnRet", 0, NULL},
    [FIELD_DIRECTION] = {"records.taken", "OpBrnTaken", 0, NULL},
    [FIELD_RETURN] = {"records.return", "OpReturn", 0, NULL},
    [FIELD_FUSED] = {"records.fused", "BrnFuse", 0, NULL},
    [FIELD_TARGET] = {"records.target", "BR_TARGET", 0, NULL},
    [FIELD_MISPREDICT] = {"records.misp", "OpBrnMisp", 64, NULL},
    [FIELD_ADDRESS_VALID] = {"records.valid", "an access", OFTEN, NULL},
    [FIELD_WITHHELD] = {"records.withheld", "an address", SELDOM, NULL},
    [FIELD_LINEAR] = {"records.linear", "DC_LINAD", 0, NULL},
    [FIELD_PHYSICAL] = {"records.physical", "DC_PHYSAD", 0, NULL},
    [FIELD_WIDTH] = {"records.width", "OpMemWidth", 0, NULL},
    [FIELD_TYPE] = {"records.type", "the memory type", 0, "silicon, or MTRRs that do not make this memory write-back"},
    [FIELD_PAGE_SIZE] = {"records.pagesize", "the page size", 0, NULL},
    [FIELD_STRMST] = {"records.strmst", "StrmSt", 0, STREAMING_SUSPECT},
    [FIELD_REMOTE] = {"records.remote", "the distance of DRAM", SELDOM,
                      "silicon, or an SRAT that puts the memory in the wrong node"},
    [FIELD_FILTER] = {"records.filter", "a filtered sample", 0, NULL},
    [FIELD_LATENCY_FILTER] = {"records.threshold", "a filtered latency", 32, NULL},
    [FIELD_FETCH_LINEAR] = {"records.fetchlin", "FETCH_LINAD", 0, NULL},
    [FIELD_FETCH_PHYSICAL] = {"records.fetchphys", "FETCH_PHYSAD", 0, NULL},
    [FIELD_NMI] = {"records.nmi", "an NMI", 0, "silicon, or SMM code that swallows NMIs"},
    [FIELD_RESULT] = {"records.result", "a result", 0, NULL},
};
