/* Branches. No marked one follows an op that it could fuse with, as it is not documented whose RIP such a pair gives.
 */
#include "lib/check/table.h"
#include "lib/check/terms.h"

static bool has_target(const struct record *record)
{
    return own_target.valid(record);
}

static const struct selector with_target = {"records of the branch with BrnRet and a target", has_target};

static const struct field taken = {"OpBrnTaken", REGISTER_BITS(op.data, OP_DATA_BRN_TAKEN)};
static const struct field returned = {"OpReturn", REGISTER_BITS(op.data, OP_DATA_RETURN)};
static const struct field mispredicted = {"OpBrnMisp", REGISTER_BITS(op.data, OP_DATA_BRN_MISP)};

static bool really_ran(const struct record *record)
{
    return !record_at(record, INSN_MARKED);
}

static const struct field on_the_right_path = {"RIP is an instruction that runs", .statement = really_ran};

#define BRANCHES(name, ...) TRIAL(.kernel = (name), .chosen = &marked_branches, __VA_ARGS__)

static const struct check checks[] = {
    {"branch.retired", "A jump has BrnRet, taken or not", KIND_RULE, FROM_REGISTERS, CAP_OP_SAM,
     TRIALS({.kernel = "check_taken", .wanted = 12, .expect = {EVERY(brn_ret, 1)}},
            {.kernel = "check_not_taken", .wanted = 12, .expect = {EVERY(brn_ret, 1)}})},
    {"branch.taken", "OpBrnTaken tells a taken branch from one that falls through", KIND_RULE, FROM_REGISTERS,
     CAP_OP_SAM,
     TRIALS(BRANCHES("check_taken", .expect = {EVERY(taken, 1)}),
            BRANCHES("check_not_taken", .expect = {EVERY(taken, 0)}))},
    {"branch.target", "BR_TARGET is where a direct or indirect jump or call went", KIND_RULE, FROM_REGISTERS,
     CAP_OP_SAM | CAP_BRN_TRGT, .spoiled_by = ERRATUM_717,
     TRIALS({.kernel = "check_taken", .chosen = &with_target, .expect = {RIGHT(own_target)}},
            {.kernel = "check_calls", .chosen = &with_target, .expect = {RIGHT(own_target)}})},
    {"branch.return", "OpReturn is set for a return, and clear for a call or jump", KIND_RULE, FROM_REGISTERS,
     CAP_OP_SAM,
     TRIALS(BRANCHES("check_returns", .wanted = 12, .expect = {EVERY(returned, 1)}),
            BRANCHES("check_calls", .expect = {EVERY(returned, 0)}))},
    {"branch.misp", "A random branch is sometimes mispredicted, and a fixed one seldom", KIND_TREND, FROM_WORKLOAD,
     CAP_OP_SAM,
     TRIALS(BRANCHES("check_random", .label = "random", .expect = {SOME(mispredicted, 1)}),
            BRANCHES("check_taken", .label = "fixed", .expect = {MOST(mispredicted, 0)}))},
    {"branch.phantom", "An op that runs only on a mispredicted path is never reported", KIND_RULE, FROM_REGISTERS,
     CAP_OP_SAM,
     TRIALS({.kernel = "check_wrong_path",
             .chosen = &kernel_records,
             .wanted = 48,
             .expect = {EVERY(on_the_right_path, 1)}})},
};

const struct check_group branch_group = {"branch", "The direction, target and prediction of branches", checks,
                                         COUNT_OF(checks)};
