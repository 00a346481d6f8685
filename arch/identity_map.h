/*
 * The identity map that steps run on: the firmware's, less the unaliased regions. All CPUs share it. The boot CPU
 * changes it between steps, while every CPU is on the firmware's own tables.
 */
#pragma once

#include "lib/board/page_tables.h"
#include "lib/board/window.h"

#define CR4_LA57 BIT(12)

/* The entries of a four-level table that lie below the windows. */
#define IDENTITY_ENTRIES (WINDOW_FLOOR / (TABLE_ENTRIES * GIB))

/* The region must have been placed as `unaliased`. Removing any other does nothing. */
void identity_map_hide(const struct region *region);
void identity_map_reveal(const struct region *region);

bool identity_map_has_holes(void);
bool identity_map_hides(const struct region *region);

/* Firmware may change its tables whenever it hands out memory, and the map holds copies of some. */
void identity_map_expire(void);
bool identity_map_expired(void);

/* Call it before a step. */
void identity_map_update(void);

/* The top-level entries, and the bit that marks their memory as encrypted, or 0. */
struct page_tree identity_map(void);
