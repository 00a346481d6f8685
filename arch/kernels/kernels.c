#include "arch/kernels/kernels.h"

/* The linker names the ends of the section that end_kernel adds to. */
extern const struct program *const kernel_table_start[] __asm__("__start_kernel_table");
extern const struct program *const kernel_table_end[] __asm__("__stop_kernel_table");

struct program_set linked_kernels(void)
{
    size_t bytes = (uintptr_t)kernel_table_end - (uintptr_t)kernel_table_start;
    return (struct program_set){kernel_table_start, bytes / sizeof(void *)};
}
