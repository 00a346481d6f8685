# What the simulation measures. docs/dev/scores.md gives the methods. JOBS runs several at a time.

.PHONY: defects diff-chance errata mutate mutate-host mutate-qemu mutation-docs healthy-boards healthy-qemu masking \
    big-board ci-slices sim-slices

MEASURE  := BUILD=$(BUILD) tests/sim/measure
CONFIRM  ?= 100
BOOTS    ?= 21
MUTATION := $(BUILD)/mutation.txt

$(BUILD)/sim/list_mutants: $(call objects,host,tests/sim/measure/list_mutants.c tests/model/config/fields.c) \
    $(BUILD)/obj/host/lib.a
	$(call step,LD) $(HOST_COMPILE) $(LDFLAGS) $^ -o $@

MUTATE_FILES := $(BUILD)/ibssim $(BUILD)/sim/list_mutants

mutate: mutate-host ## every record bit spoiled three ways, against the default run; CONFIRM=100 of them also in QEMU
	@$(if $(filter-out 0,$(CONFIRM)),$(MAKE) mutate-qemu)

mutate-host: $(MUTATE_FILES)
	@$(MEASURE)/mutate.sh $(MUTATION)

mutate-qemu: $(MUTATE_FILES) all $(LAUNCHER_FILES)
	@$(MEASURE)/confirm.sh $(CONFIRM)

mutation-docs: $(MUTATE_FILES) ## put the last whole `make mutate` into docs/dev/scores.md
	@$(MEASURE)/write-docs.sh $(MUTATION) docs/dev/scores.md

healthy-boards: $(BUILD)/ibssim ## bound the false alarms on a healthy board of 768 threads; PERCENT=N of the runs
	@$(MEASURE)/healthy.sh $(BUILD)/healthy-boards.txt

healthy-qemu: all $(LAUNCHER_FILES) ## the shipped image's default run on BOOTS=21 healthy boards in QEMU
	@$(MEASURE)/healthy-qemu.sh $(BOOTS)

defects: $(BUILD)/ibssim ## the default run against each named defect of the model
	@$(MEASURE)/defects.sh

errata: $(BUILD)/ibssim ## the default run against errata that real sampling hardware has shipped with
	@$(MEASURE)/errata.sh

masking: $(BUILD)/ibssim ## look for a failure that a second defect or a waiver hides, and for a healthy mix that fails
	@$(MEASURE)/masking.sh $(BUILD)/masking.txt

diff-chance: $(BUILD)/ibssim $(BUILD)/ibsreport ## how often diff tells healthy runs apart, and sees a slower DRAM; PAIRS=N
	@$(MEASURE)/diff.sh

big-board: $(BUILD)/ibssim ## the default run's time, log and memory on a simulated board of 768 threads
	@$(MEASURE)/big-board.sh

ci-slices: sim-slices ## seeded slices of the long measures

sim-slices: $(MUTATE_FILES)
	@SLICE=40 $(MEASURE)/mutate.sh $(BUILD)/mutation-slice.txt
	@SLICE=15 $(MEASURE)/errata.sh
	@PERCENT=0.1 $(MEASURE)/healthy.sh $(BUILD)/healthy-slice.txt
	@PAIRS=25 MIXES=10 $(MEASURE)/masking.sh $(BUILD)/masking-slice.txt
	@CPUS=48 FOR=100ms $(MEASURE)/big-board.sh
