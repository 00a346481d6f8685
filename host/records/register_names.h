#pragma once

#include "lib/base/parse.h"

/*
 * The IBS MSR that `name` stands for, or 0: by perf's label, AMD's name, Linux's, this manual's, or its number. Letter
 * case, spaces and underscores do not matter.
 */
uint32_t register_named(struct span name);
