/* The features of a perf.data file that say where CPUs and memory are. `perf c2c` and `--sort socket` need them. */
#pragma once

#include "lib/format/recording.h"
#include "lib/format/spool.h"

/* recording->board must be known. */
void perf_put_cpu_topology(struct spool *spool, const struct recording *recording);
void perf_put_numa_topology(struct spool *spool, const struct recording *recording);
void perf_put_memory_topology(struct spool *spool, const struct recording *recording);
