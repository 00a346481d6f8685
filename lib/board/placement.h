/* Choosing the node and the addresses of a region. */
#pragma once

#include "lib/base/outcome.h"
#include "lib/board/srat.h"

struct free_memory {
    const struct memory_range *ranges;
    size_t count;
};

/*
 * Fills in `region`; its page tables follow it directly; the caller reserves its whole_bytes. UNSUPPORTED if the board
 * has no such place, and ERROR if too little memory is free there.
 */
bool placement_choose(const struct board *board, const struct node_map *map, const struct free_memory *free_memory,
                      const struct region_request *request, struct region *region, struct outcome *outcome);
