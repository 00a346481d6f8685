/* Scripts read from memory, for the tests of the command line. */
#pragma once

#include "lib/cli/script.h"

/* Reads the bytes as ibsprobe.cfg. The script lasts until the next call. */
const struct script *script_from_bytes(const void *bytes, size_t size, struct outcome *outcome);

/* The same, for a string that must be valid. */
const struct script *script_from(const char *text);

/* The string must be refused with an ERROR whose cause contains `part`. */
const struct script *script_refused(const char *text, const char *part);
