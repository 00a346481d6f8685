#include "lib/workload/kernel.h"

#include "lib/base/symbols.h"
#include "lib/base/text.h"

const struct kernel *kernel_find(const struct kernel_set *set, const char *name)
{
    for (size_t i = 0; i < set->count; i++) {
        if (text_equal(set->kernels[i]->name, name)) {
            return set->kernels[i];
        }
    }
    return NULL;
}

static uint64_t offset_in(const struct kernel *kernel, uint64_t address)
{
    return address_without_alias(address) - (uintptr_t)kernel->entry;
}

bool kernel_holds(const struct kernel *kernel, uint64_t address)
{
    return offset_in(kernel, address) < kernel->code_bytes;
}

const struct site *kernel_site_at(const struct kernel *kernel, uint64_t address)
{
    for (uint32_t i = 0; i < kernel->site_count; i++) {
        if (kernel->sites[i].offset == offset_in(kernel, address)) {
            return &kernel->sites[i];
        }
    }
    return NULL;
}

bool kernel_marks_any(const struct kernel *kernel, uint32_t flags)
{
    for (uint32_t i = 0; i < kernel->site_count; i++) {
        if ((kernel->sites[i].flags & SITE_MARKED) && (kernel->sites[i].flags & flags)) {
            return true;
        }
    }
    return false;
}
