/* The little of string.h that the probe needs, which has no C library. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The host's C library or efi/runtime.c supplies these. */
#if __STDC_HOSTED__
#include <string.h>
#else
void *memcpy(void *to, const void *from, size_t bytes);
void *memmove(void *to, const void *from, size_t bytes);
void *memset(void *to, int value, size_t bytes);
int memcmp(const void *a, const void *b, size_t bytes);
#endif

size_t text_length(const char *text);
bool text_equal(const char *a, const char *b);
bool text_starts_with(const char *text, const char *prefix);

/* Copies a field of at most `length` bytes from hardware or firmware: trimmed, printable and always terminated. */
void text_copy_clean(char *to, size_t size, const char *from, size_t length);
