# Two UEFI programs for tests/qemu/paging.sh.

$(BUILD)/loader/five_level.elf: $(call objects,loader,tests/paging/five_level.c tests/paging/five_level_switch.asm)
$(BUILD)/loader/enforce_nx.elf: $(call objects,loader,tests/paging/enforce_nx.c tests/qemu/loader/loader.c)

$(BUILD)/loader/five_level.elf $(BUILD)/loader/enforce_nx.elf: linker.ld
	$(call step,LD) $(EFI_LINK) $(GNU_EFI_LIB)/libefi.a

qemu-test-files: $(BUILD)/loader/five_level.efi $(BUILD)/loader/enforce_nx.efi
