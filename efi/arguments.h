/* Where the commands of this start come from. */
#pragma once

#include "lib/cli/script.h"

/*
 * Fills a zeroed script from the first of these that gives anything: the shell's parameters, the boot entry's
 * LoadOptions, ibsprobe.cfg, ibsprobe.cfg.txt. With no command it holds the default run. `then` is set on failure too.
 */
bool arguments_read(struct script *script, const struct out *notes, struct outcome *outcome);

bool started_from_shell(void);
