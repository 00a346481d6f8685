/*
 * Whether a filter passes what it should. The same work runs without the filter and with it, in rounds. Each
 * instruction has a score, and so has each unit: it gains 1 for a record without the filter that the filter must pass,
 * and loses 3 for a record with it. A working filter gives both as often, so a score reaches n with a chance of 1.83^-n
 * at most.
 */
#pragma once

#include "lib/commands/exercise/symptom.h"
#include "lib/program/generate/listing.h"

struct passage {
    struct ibs_event strict[UNIT_COUNT]; /* what a record must pass to be due; with no period, none is */
    struct {
        uint32_t due, passed;
    } scores[UNIT_COUNT + LISTING_INSNS_MAX];
    unsigned rounds;
};

void passage_begin(struct passage *passage, const struct ibs_event events[UNIT_COUNT]);

void passage_count(struct passage *passage, const struct oracle *oracle, const struct record *record, bool filtered);

/* Ends a round, and may add SYMPTOM_DROPPED. Returns whether a score is high enough to call for another. */
bool passage_in_doubt(struct passage *passage, const struct program *program, struct symptoms *symptoms);
