# The probe: lib/, arch/ and efi/, linked by linker.ld and converted to a PE file.

# From version 4, gnu-efi is in the multiarch folder. Look when it is used, since `make setup` may yet install it.
GNU_EFI_FOLDERS := /usr/lib/x86_64-linux-gnu /usr/lib64 /usr/lib
GNU_EFI_INCLUDE ?= /usr/include/efi
GNU_EFI_LIB     ?= $(shell for lib in $(GNU_EFI_FOLDERS); do [ -e $$lib/libgnuefi.a ] && break; done; echo $$lib)

# An NMI arrives on the interrupted stack (no red zone), and its handler saves no vector state (general registers only).
EFI_CFLAGS := $(BASE_CFLAGS) -O2 -ffreestanding -fpie -fvisibility=hidden -fshort-wchar -mno-red-zone \
    -mgeneral-regs-only -fno-stack-protector -fcf-protection=none -fno-asynchronous-unwind-tables \
    -DGNU_EFI_USE_MS_ABI -isystem $(GNU_EFI_INCLUDE) -isystem $(GNU_EFI_INCLUDE)/x86_64
EFI_LDFLAGS := -nostdlib -pie --no-dynamic-linker --no-undefined --fatal-warnings --build-id=sha1 --hash-style=gnu \
    -z text -z noexecstack -z norelro -z max-page-size=4096 -T linker.ld

# Links the objects among a rule's prerequisites into an ELF file that ELF_TO_PE can convert.
EFI_LINK = $(LD) $(EFI_LDFLAGS) $(GNU_EFI_LIB)/crt0-efi-x86_64.o $(filter %.o,$^) $(GNU_EFI_LIB)/libgnuefi.a -o $@
ELF_TO_PE := efi/image/elf-to-pe.sh

PROBE_COMPILE := $(CC) $(EFI_CFLAGS) $(PROBE_CFLAGS)
PROBE_SOURCES := $(filter lib/% arch/% efi/%,$(SOURCES))
PROBE_OBJECTS := $(call objects,probe,$(PROBE_SOURCES))
$(eval $(call flavour,probe,PROBE_COMPILE))

.PHONY: objects
objects: $(PROBE_OBJECTS) ## compile the probe without linking it

# The image names addresses from its own symbol table, so it is linked twice: first to learn the addresses.
$(BUILD)/link/first.elf: $(PROBE_OBJECTS) linker.ld $(BUILD)/stamp/PROBE_SOURCES
	$(call step,LD) $(EFI_LINK) --defsym=image_symbols=image_end --defsym=image_symbol_count=image_end

$(BUILD)/link/symbols.c: $(BUILD)/link/first.elf efi/image/symbol-table.sh
	$(call step,GEN) efi/image/symbol-table.sh $< > $@

# Compiled from standard input, so that the build folder's name stays out of the image.
$(BUILD)/link/symbols.o: $(BUILD)/link/symbols.c lib/base/symbols.h
	$(call step,CC) $(PROBE_COMPILE) -x c -c - -o $@ < $<

$(BUILD)/ibsprobe.elf: $(PROBE_OBJECTS) $(BUILD)/link/symbols.o
	$(call step,LD) $(EFI_LINK)
	@efi/image/symbol-table.sh $@ | cmp -s - $(BUILD)/link/symbols.c || \
	    { echo "$@: code moved between the two links" >&2; exit 1; }

$(BUILD)/ibsprobe.efi: $(BUILD)/ibsprobe.elf $(ELF_TO_PE)
	$(call step,PE) $(ELF_TO_PE) $< $@
