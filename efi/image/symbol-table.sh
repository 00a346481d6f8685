#!/bin/sh
# Usage: symbol-table.sh ELF
# Prints the C source of the table that lib/base/symbols.h declares: each routine of ELF, by offset.
set -eu

symbols=$(LC_ALL=C nm --numeric-sort --defined-only "$1")

echo '#include "lib/base/symbols.h"'
echo 'const struct symbol image_symbols[] = {'
echo "$symbols" | awk '
    $2 !~ /^[tTW]$/ || $3 ~ /^(ImageBase|_entry|image_text_start|image_text_end)$/ { next }
    # A piece that the compiler split from a function goes under that name. Any other dot marks a local label.
    { sub(/(\.(part|isra|constprop|cold)\.[0-9]+)*(\.cold)?$/, "", $3) }
    $3 !~ /\./ { printf "    {0x%s, \"%s\"},\n", $1, $3 }'
echo '};'
echo 'const size_t image_symbol_count = sizeof image_symbols / sizeof image_symbols[0];'
