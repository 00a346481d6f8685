# An upper bound on the stack that the probe needs on an AP, from gcc's account of each function.

AP_STACK_BYTES := 32768

# Without -fno-ipa-icf, a function that equals another would have no account of its own.
STACK_COMPILE := gcc $(EFI_CFLAGS) -fno-ipa-icf -fcallgraph-info=su -fdump-tree-optimized -fdump-ipa-cgraph
STACK_OBJECTS := $(call objects,stack,$(filter lib/% arch/% efi/runtime.c,$(SOURCES)))
$(eval $(call flavour,stack,STACK_COMPILE))

# A file without functions has no optimized dump.
.PHONY: stack
stack: $(STACK_OBJECTS) ## the deepest possible stack on an AP, against its 32 KiB
	@{ objdump --disassemble --reloc --no-show-raw-insn $(filter %.asm.o,$^); \
	    for stem in $(basename $(filter %.c.o,$^)); do cat $$stem.ci $$stem.*.cgraph; \
	        find $$(dirname $$stem) -path "$$stem.*.optimized" -exec cat {} +; done; } | \
	    awk -v limit=$(AP_STACK_BYTES) -f tests/stack/read.awk -f tests/stack/deepest.awk
