#include "arch/kernels/kernels.h"

/* The linker names the ends of the section that end_kernel adds to. */
extern const struct kernel *const kernel_table_start[] __asm__("__start_kernel_table");
extern const struct kernel *const kernel_table_end[] __asm__("__stop_kernel_table");

struct kernel_set linked_kernels(void)
{
    size_t bytes = (uintptr_t)kernel_table_end - (uintptr_t)kernel_table_start;
    return (struct kernel_set){kernel_table_start, bytes / sizeof(void *)};
}
