/* The `map:` lines of `info`. */
#pragma once

#include "lib/base/out.h"
#include "lib/board/board.h"

/* Sockets, nodes, CCXs and siblings. What is alike shares a line, so the length hardly grows with the board. */
void board_print_map(const struct board *board, const struct out *out);
