/* A register that the user names, as in `msr IbsOpCtl` or `--msr 0xc0011020=0x40`. */
#pragma once

#include "lib/base/parse.h"

#define MSR_ACCESSES_MAX 16U

struct msr_access {
    uint32_t address;
    bool write;
    uint64_t value;
};

struct msr_accesses {
    struct msr_access items[MSR_ACCESSES_MAX];
    size_t count;
};

/* Adds ADDRESS or ADDRESS=VALUE. The address is a number, or the name of an IBS register. */
bool msr_access_parse(const char *word, struct msr_accesses *accesses, struct outcome *outcome);

bool msr_accesses_write(const struct msr_accesses *accesses);

/* Adds them to a command line as --msr options, each after a space. */
void msr_options_append(const struct msr_accesses *accesses, char *line, size_t size);

/* AMD's name for an IBS register; NULL for any other. */
const char *msr_name(uint32_t address);
