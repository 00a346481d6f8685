/*
 * The probe's own mappings, during a visit. They hang from a private copy of the firmware's top-level table, so the
 * firmware's tables are never written. One CPU uses them at a time.
 */
#pragma once

#include "lib/base/outcome.h"
#include "lib/base/symbols.h"
#include "lib/board/board.h"

/* As cpu_ops.map. While a region is mapped WC or UC, nothing may touch it at its physical address. */
uint8_t *paging_map(const struct region *region, enum page_size pages, enum memory_type type, struct outcome *outcome);

/* Maps the image's code, read-only, at HIGH_ALIAS_BASE plus its address. Cheap when it is mapped already. */
void paging_alias_image(const struct image *image);

/* Puts CR3 and PAT back, if they were changed. Safe after an exception at any point. */
void paging_restore(void);

/* Drops what was saved, and touches no register: for when the CPU that it belongs to has hung. */
void paging_forget(void);
