/*
 * The job log that LAVA offers for download. Each line of the console is a YAML entry, among LAVA's own:
 *
 *     - {"dt": "2027-01-09T12:00:00.000000", "lvl": "target", "msg": "ok 1 setup.cpuid"}
 */
#pragma once

#include "lib/base/bits.h"

#define LAVA_MAGIC "- {\"dt\":"

/* All zero at the start of an entry. */
struct lava {
    size_t matched; /* of the text that leads up to a line of the console */
    bool escaped;   /* a backslash came last */
    unsigned digits_left;
    unsigned code; /* of the \x or \u escape that those digits end */
};

/* Takes the entry's next character, and returns the console's, or 0 for none. */
int lava_unwrap(struct lava *lava, int character);
