# Decoding speed beside perf. The generator of its captures serves the host tests too.

$(BUILD)/random_capture: $(call objects,host,tests/host/tools/random_capture.c) $(BUILD)/obj/host/lib.a
	$(call step,LD) $(HOST_COMPILE) $^ -o $@

host-test-files: $(BUILD)/random_capture

.PHONY: bench-decode
bench-decode: $(BUILD)/ibsreport $(BUILD)/random_capture ## ibsreport decode beside perf report -D
	@tests/bench/decode.sh $(BUILD)
