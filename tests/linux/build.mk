# Linux's IBS driver as the judge of the model. docs/model.md has the method. The kernel comes from apt at run time.

LINUX_FILES := $(BUILD)/linux/vmlinuz $(BUILD)/linux/initrd

$(BUILD)/linux/vmlinuz: tests/linux/fetch-kernel.sh
	$(call step,FETCH) $< $@

$(BUILD)/linux/initrd: tests/linux/make-initrd.sh tests/linux/init.sh
	$(call step,CPIO) $^ $@

.PHONY: test-linux

test-linux: qemu-test-files $(LINUX_FILES) ## Debian's Linux 6.12 and perf on the model
	@$(RUN_TESTS) tests/linux/judge.sh
