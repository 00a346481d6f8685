# The host simulation: the probe's lib/ and driver, the model's units, and a board. docs/dev/model.md describes it.

SIM_MODEL_SOURCES := $(filter tests/sim/model/% tests/model/ibs/% tests/model/config/% $(addprefix tests/model/core/, \
    cpuid.c cpuid_topology.c cracking.c evictions.c history.c locality.c lvt.c mca.c study.c study_plan.c work.c),$(SOURCES))
SIM_SOURCES := $(LIB_SOURCES) $(addprefix arch/,driver.c lvt.c nmi.c units.c kernels/kernels.c) \
    $(filter tests/sim/main.c tests/sim/attempts.c tests/sim/board/% tests/sim/machine/% tests/sim/x86/%,$(SOURCES))
SIM_KERNELS := $(call objects,host,$(filter arch/kernels/%.asm,$(SOURCES)))

# The image lies where firmware would load it: IMAGE_START in board/shape.h.
SIM_PLACE := -no-pie -Wl,-Ttext-segment=0x70000000
SIM_LINK  := $(SIM_PLACE) -Wl,--wrap=attempt_run,--wrap=sampler_confirm,--wrap=add_up_wrong_records -z noexecstack

SIM_COMPILE               := $(HOST_COMPILE)
SIM_MODEL_COMPILE         := $(SIM_COMPILE) -include tests/sim/model/shim.h
SIM_CHECKED_COMPILE       := $(UNIT_COMPILE)
SIM_CHECKED_MODEL_COMPILE := $(SIM_CHECKED_COMPILE) -include tests/sim/model/shim.h
$(eval $(call flavour,host-model,SIM_MODEL_COMPILE))
$(eval $(call flavour,unit-model,SIM_CHECKED_MODEL_COMPILE))

# The model and lib/ use some of the same names, so the model's part shows only what model/model.h declares.
$(BUILD)/obj/host-model/all.o: $(call objects,host-model,$(SIM_MODEL_SOURCES))
$(BUILD)/obj/unit-model/all.o: $(call objects,unit-model,$(SIM_MODEL_SOURCES))
$(BUILD)/obj/host-model/all.o $(BUILD)/obj/unit-model/all.o: $(BUILD)/stamp/SOURCES
	$(call step,LD) $(LD) -r $(filter %.o,$^) -o $@ && objcopy --wildcard -G 'model_*' -G x86_read_counter -G 'probe_code*' $@

$(BUILD)/ibssim: $(call objects,host,$(SIM_SOURCES) $(DECODER_SOURCES)) $(BUILD)/obj/host-model/all.o $(SIM_KERNELS)
	$(call step,LD) $(SIM_COMPILE) $(SIM_LINK) $^ -o $@

$(BUILD)/unit/ibssim: $(call objects,unit,$(SIM_SOURCES) $(DECODER_SOURCES)) $(BUILD)/obj/unit-model/all.o $(SIM_KERNELS)
	$(call step,LD) $(SIM_CHECKED_COMPILE) $(SIM_LINK) $^ -o $@

.PHONY: sim
sim: $(BUILD)/ibssim ## the host simulation, build/ibssim

host-test-files qemu-test-files: $(BUILD)/ibssim
host-test-files: $(BUILD)/unit/ibssim

$(BUILD)/unit/test_interpreter: $(call objects,unit,$(filter tests/sim/x86/%,$(SOURCES)) $(DECODER_SOURCES)) \
    $(call objects,host,tests/sim/snippets.asm)

$(BUILD)/unit/test_sim_core: private UNIT_COMPILE += $(SIM_PLACE)
$(BUILD)/unit/test_sim_core: $(BUILD)/obj/unit-model/all.o \
    $(call objects,unit,$(filter tests/sim/board/% tests/sim/x86/%,$(SOURCES)) $(DECODER_SOURCES))

include tests/sim/measure/build.mk
