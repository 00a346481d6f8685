/* Branches. No marked one follows an op that it could fuse with. */
#include "lib/checks/expect.h"
#include "lib/checks/table.h"

/* If one jump in 20 were wrongly flagged, the oracle would see two of so many in all but 1 run of 2,000. */
#define JUMP_RECORDS 200U

static void jump_is_a_branch(struct check *check)
{
    sample(check, (struct sampling){"check_taken", .records = 12});
    sample(check, (struct sampling){"check_not_taken", .records = 12});
    expect_right(check, FIELD_BIT(FIELD_BRANCH));
}

static void direction_is_right(struct check *check)
{
    sample(check, (struct sampling){.program = "check_taken"});
    sample(check, (struct sampling){.program = "check_not_taken"});
    expect_right(check, FIELD_BIT(FIELD_DIRECTION));
}

static void target_is_right(struct check *check)
{
    static const struct bits target = {"BR_TARGET", IN_REGISTER(op.br_target, UINT64_MAX)};
    struct seen jumps = sample(check, (struct sampling){.program = "check_jumps"});
    sample(check, (struct sampling){.program = "check_calls"});
    expect_right(check, FIELD_BIT(FIELD_TARGET));
    expect_most(check, &jumps, &target, AT_LEAST(1));
}

/* The oracle holds any target that is given against the next instruction. */
static void untaken_branch_has_a_target(struct check *check)
{
    static const struct bits target = {"BR_TARGET", IN_REGISTER(op.br_target, UINT64_MAX)};
    struct seen seen = sample(check, (struct sampling){.program = "check_not_taken"});
    expect_right(check, FIELD_BIT(FIELD_TARGET));
    expect_most(check, &seen, &target, AT_LEAST(1));
}

static void return_is_flagged(struct check *check)
{
    sample(check, (struct sampling){"check_returns", .records = 12});
    sample(check, (struct sampling){.program = "check_calls"});
    expect_right(check, FIELD_BIT(FIELD_RETURN));
}

static void random_branch_is_mispredicted(struct check *check)
{
    static const struct bits mispredicted = {"OpBrnMisp", IN_REGISTER(op.data, OP_DATA_BRN_MISP)};
    struct seen random = sample(check, (struct sampling){"check_random", .label = "random"});
    struct seen fixed = sample(check, (struct sampling){"check_jumps", "fixed", .records = JUMP_RECORDS});
    expect_ever(check, &random, &mispredicted, true);
    expect_ever(check, &fixed, &mispredicted, false);
    figure_of(check, &random, &mispredicted);
    expect_most(check, &fixed, &mispredicted, IS(0));
}

static void wrong_path_is_not_reported(struct check *check)
{
    sample(check, (struct sampling){"check_wrong_path", .records = 48, .counted = COUNT_PROGRAM});
    expect_right(check, FIELD_BIT(FIELD_RIP));
}

static const struct check_info checks[] = {
    {"branch.retired", "A jump has BrnRet, taken or not", KIND_RULE, FROM_REGISTERS, CAP_OP_SAM,
     .run = jump_is_a_branch},
    {"branch.taken", "OpBrnTaken tells a taken branch from one that falls through", KIND_RULE, FROM_REGISTERS,
     CAP_OP_SAM, .run = direction_is_right},
    {"branch.target", "BR_TARGET is where a direct or indirect jump or call went", KIND_RULE, FROM_REGISTERS,
     CAP_OP_SAM | CAP_BRN_TRGT, target_is_right, .spoiled_by = ERRATUM_717},
    {"branch.untaken", "A branch that is not taken gives the next instruction as BR_TARGET", KIND_TREND, FROM_REGISTERS,
     CAP_OP_SAM | CAP_BRN_TRGT, untaken_branch_has_a_target, .spoiled_by = ERRATUM_717},
    {"branch.return", "OpReturn is set for a return, and clear for a call or jump", KIND_RULE, FROM_REGISTERS,
     CAP_OP_SAM, .run = return_is_flagged},
    {"branch.misp", "A random branch is sometimes mispredicted, and a fixed one seldom", KIND_TREND, FROM_WORKLOAD,
     CAP_OP_SAM, .run = random_branch_is_mispredicted},
    {"branch.phantom", "An op that runs only on a mispredicted path is never reported", KIND_RULE, FROM_REGISTERS,
     CAP_OP_SAM, .run = wrong_path_is_not_reported},
};

const struct check_group branch_group = {"branch", "The direction, target and prediction of branches", checks,
                                         COUNT_OF(checks)};
