# Running the probe in QEMU.

.PHONY: run

# What the launcher reads from the build folder.
LAUNCHER_FILES := $(addprefix $(BUILD)/,ibsprobe.img model.efi qemu-flags.sh)

$(BUILD)/qemu-flags.sh: tests/model/qemu-flags.sh
	$(call step,COPY) cp $< $@

# These reach the launcher through the environment, so that neither make nor a shell evaluates what the user typed.
$(foreach name,ARGS CPU SMP SOCKETS FAULT MODEL MEMORY LIMIT,$(eval override export $(name) := $$(value $(name))))

run: $(LAUNCHER_FILES) $(BUILD)/ibsprobe.elf ## boot in QEMU: ARGS CPU SMP SOCKETS FAULT MODEL MEMORY LIMIT
	@IBSPROBE_DATA=$(BUILD) host/ibsprobe-qemu --output $(BUILD)/run $${CPU:+--cpu "$$CPU"} $${SMP:+--smp "$$SMP"} \
	    $${SOCKETS:+--sockets "$$SOCKETS"} $${MEMORY:+--memory "$$MEMORY"} $${LIMIT:+--seconds "$$LIMIT"} \
	    --fault "$$FAULT" --model "$$MODEL" -- "$$ARGS"
