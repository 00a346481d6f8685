/* What the parts of the oracle share. Private to lib/oracle. */
#pragma once

#include "lib/oracle/oracle.h"

#define ACCESS_OP (OP_DATA3_LD_OP | OP_DATA3_ST_OP)

/* Keeps the first mismatch of each field. */
void note_mismatch(struct oracle *oracle, struct record *record, enum field field, const char *name, const char *claim,
                   uint64_t expected, uint64_t found);

/* What AMD calls `name` must be `expected`. */
static inline void expect_value(struct oracle *oracle, struct record *record, enum field field, const char *name,
                                uint64_t expected, uint64_t found)
{
    record->judged |= FIELD_BIT(field);
    if (found != expected) {
        note_mismatch(oracle, record, field, name, NULL, expected, found);
    }
}

static inline void expect_flag(struct oracle *oracle, struct record *record, enum field field, const char *name,
                               bool expected, bool found)
{
    expect_value(oracle, record, field, name, expected, found);
}

/* `claim` must hold. If not, `name` and `found` show why. */
static inline void expect_that(struct oracle *oracle, struct record *record, enum field field, bool holds,
                               const char *claim, const char *name, uint64_t found)
{
    record->judged |= FIELD_BIT(field);
    if (!holds) {
        note_mismatch(oracle, record, field, name, claim, 0, found);
    }
}

/* The job's data window that holds the address, or NULL. */
const struct window *data_window_at(const struct job *job, uint64_t linear);

static inline bool in_probe(const struct oracle *oracle, uint64_t address)
{
    return address >= oracle->image->text_start && address < oracle->image->text_end;
}

/* core.c: what a real core may do with an instruction */

/* Its ops are not documented, so a record may show anything. */
bool insn_is_opaque(const struct ibs_cpu *cpu, const struct insn *insn);

/* It is one op on every AMD core, so each record of it shows all that it does. */
bool insn_is_one_op(const struct insn *insn);

/* The instruction after it, if the two may become one op; otherwise NULL. */
const struct insn *insn_fuses_with(const struct program *program, const struct insn *insn);

/* The least that one op of an access this wide may move. */
unsigned least_part_bytes(const struct ibs_cpu *cpu, unsigned width_bytes);

/* op.c, branch.c, access.c and fetch.c */
void judge_op(struct oracle *oracle, struct record *record);
void judge_branch(struct oracle *oracle, struct record *record, bool fused);
void judge_access(struct oracle *oracle, struct record *record);
void judge_fetch(struct oracle *oracle, struct record *record);

/* For an access of which only the record's own word is known: its physical address, type and page size. */
void judge_unknown_access(struct oracle *oracle, struct record *record);
