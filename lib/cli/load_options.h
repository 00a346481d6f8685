/* The LoadOptions of a boot entry, which may be a command line or whatever the firmware had lying there. */
#pragma once

#include "lib/cli/charset.h"

/* Finds the command line, which may be empty. False if the bytes are not text. */
bool load_options_text(const void *bytes, size_t size, struct charset_reader *text);

/* iPXE begins the text with the name of the image's file, whatever that is. This skips it, if it is there. */
void load_options_skip_name(struct charset_reader *text, const char *name);
