/*
 * Starts the probe as the strictest firmware would: its sections have only the rights that they declare, and neither
 * the stack nor anything that it allocates can be executed. No OVMF of Debian's does that itself, `strictnx` included.
 */
#include "tests/paging/paging.h"
#include "tests/qemu/loader/loader.h"

#define BITS_PER_LEVEL 9
#define REAL_MODE_END  0x100000 /* firmware starts its APs below this */

#define MEMORY_NO_EXECUTE BIT(14)
#define MEMORY_READ_ONLY  BIT(17)

#define PE_SIGNATURE_POINTER 60
#define SECTION_EXECUTE      BIT(29)
#define SECTION_WRITE        BIT(31)

struct pe_header {
    uint32_t signature;
    uint16_t machine, section_count;
    uint32_t unused[3];
    uint16_t optional_header_bytes, flags;
};

struct pe_section {
    char name[8];
    uint32_t bytes, offset, unused[5], flags;
};

/* EFI_CPU_ARCH_PROTOCOL, of the PI specification. */
struct cpu_protocol {
    void *unused[7];
    EFI_STATUS(EFIAPI *set_memory_attributes)
    (struct cpu_protocol *self, uint64_t base, uint64_t bytes, uint64_t rights);
};

static void restrict_pages(uint64_t base, uint64_t pages, uint64_t attributes)
{
    static EFI_GUID guid = {0x26BACCB1, 0x6F42, 0x11D4, {0xBC, 0xE7, 0x00, 0x80, 0xC7, 0x3C, 0x88, 0x81}};
    struct cpu_protocol *cpu;
    if (BS->LocateProtocol(&guid, NULL, (void **)&cpu) != EFI_SUCCESS ||
        cpu->set_memory_attributes(cpu, base, pages * EFI_PAGE_SIZE, attributes) != EFI_SUCCESS) {
        Print(L"loader: cannot protect 0x%lx\n", base);
    }
}

static void restrict_free_memory_and_stack(void)
{
    UINTN count, key, stride;
    UINT32 version;
    const uint8_t *map = (const uint8_t *)LibMemoryMap(&count, &key, &stride, &version);
    for (UINTN i = 0; i < count; i++) {
        const EFI_MEMORY_DESCRIPTOR *range = (const void *)(map + i * stride);
        bool has_stack = (uint64_t)&count - range->PhysicalStart < range->NumberOfPages * EFI_PAGE_SIZE;
        if (has_stack || (range->Type == EfiConventionalMemory && range->PhysicalStart >= REAL_MODE_END)) {
            restrict_pages(range->PhysicalStart, range->NumberOfPages, MEMORY_NO_EXECUTE);
        }
    }
}

static uint64_t leaf_entry(uint64_t address)
{
    uint64_t entry = top_table();
    for (unsigned level = paging_levels(); level && !(entry & ENTRY_LARGE); level--) {
        uint64_t index = (address >> (EFI_PAGE_SHIFT + BITS_PER_LEVEL * (level - 1))) & (BIT(BITS_PER_LEVEL) - 1);
        entry = ((const uint64_t *)(entry & ENTRY_ADDRESS))[index];
    }
    return entry;
}

/* From the page tables, so that a test sees what is in force. */
static void describe(const char *what, uint64_t address)
{
    uint64_t entry = leaf_entry(address);
    Print(L"loader: %a is r%a%a\n", what, entry & ENTRY_WRITABLE ? "w" : "-", entry & ENTRY_NO_EXECUTE ? "-" : "x");
}

static void restrict_sections(const uint8_t *image)
{
    const struct pe_header *header = (const void *)(image + *(const uint32_t *)(image + PE_SIGNATURE_POINTER));
    const struct pe_section *sections = (const void *)((const uint8_t *)(header + 1) + header->optional_header_bytes);
    for (const struct pe_section *section = sections; section < sections + header->section_count; section++) {
        char name[sizeof section->name + 1] = {0};
        CopyMem(name, (void *)section->name, sizeof section->name);
        restrict_pages((uint64_t)image + section->offset, EFI_SIZE_TO_PAGES(section->bytes),
                       (section->flags & SECTION_EXECUTE ? 0 : MEMORY_NO_EXECUTE) |
                           (section->flags & SECTION_WRITE ? 0 : MEMORY_READ_ONLY));
        describe(name, (uint64_t)image + section->offset);
    }
}

EFI_STATUS efi_main(EFI_HANDLE self, EFI_SYSTEM_TABLE *system)
{
    InitializeLib(self, system);
    EFI_HANDLE probe = load_probe(self);
    EFI_LOADED_IMAGE *image;
    if (!probe || BS->HandleProtocol(probe, &LoadedImageProtocol, (void **)&image) != EFI_SUCCESS) {
        return EFI_NOT_FOUND;
    }
    restrict_sections(image->ImageBase);
    restrict_free_memory_and_stack();

    EFI_PHYSICAL_ADDRESS page = 0;
    if (BS->AllocatePages(AllocateAnyPages, EfiLoaderCode, 1, &page) == EFI_SUCCESS) {
        describe("a new page", page);
    }
    describe("the stack", (uint64_t)&page);
    return BS->StartImage(probe, NULL, NULL);
}
