# Setting up a machine, and keeping the sources tidy.

.PHONY: setup setup-dev format lint lint-format lint-shell lint-tidy

setup: ## install the missing packages that building, running and testing need
	@.ci/setup .ci/packages

setup-dev: ## the same, and those for lint, fuzzing, benchmarks, test-linux and test-distros
	@.ci/setup .ci/packages .ci/packages-dev

# In `make -j setup run`, nothing may start before the packages are there.
ifneq ($(filter setup setup-dev,$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif

C_SOURCES := $(filter %.c,$(SOURCES))
C_HEADERS := $(call find,lib arch efi host tests,%.h)
SCRIPTS    = $(shell grep -rlE '^.(!/.*sh$$| shellcheck shell=)' .ci efi host tests)

# A source is analysed with the flags of the place where it runs.
FIRMWARE_SOURCES := $(filter lib/% arch/% efi/% tests/model/% tests/qemu/% tests/paging/%,$(C_SOURCES))
tidy_flags = $(if $(filter $1,$(FIRMWARE_SOURCES)),$(EFI_CFLAGS),$(HOST_CFLAGS))

format: ## rewrite the C sources as .clang-format says
	@clang-format -i $(C_SOURCES) $(C_HEADERS)

lint: lint-format lint-shell lint-tidy ## clang-format, shellcheck and clang-tidy; ONLY='lib/cli efi' narrows it

narrowed = $(if $(ONLY),$(filter $(addsuffix %,$(ONLY)),$1),$1)

lint-format:
	@echo $(call narrowed,$(C_SOURCES) $(C_HEADERS)) | xargs -r clang-format --dry-run --Werror

lint-shell:
	@echo $(call narrowed,$(SCRIPTS)) | xargs -r shellcheck --external-sources

lint-tidy: $(patsubst %,$(BUILD)/tidy/%.ok,$(call narrowed,$(C_SOURCES)))

$(BUILD)/tidy/%.ok: % $(C_HEADERS) .clang-tidy
	$(call step,TIDY) clang-tidy --quiet $< -- $(call tidy_flags,$<) -fno-caret-diagnostics && touch $@
