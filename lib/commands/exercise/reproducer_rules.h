/* What every generated listing keeps to, and so what one from a file must. */
#pragma once

#include "lib/program/generate/listing.h"

/* ERROR, with the rule that it breaks, unless its windows fit a CPU's memory and its instructions fit those. */
bool reproducer_keeps_rules(const struct listing *listing, struct outcome *outcome);
