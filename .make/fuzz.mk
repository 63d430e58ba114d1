# The harnesses of fuzz/.

FUZZ_SECONDS ?= 20
FUZZERS ?= $(basename $(notdir $(wildcard fuzz/*.c)))
.PHONY: fuzz fuzz-run

fuzz: | need-fuzz
	$(MAKE) fuzz-run BUILD=build/libfuzzer CC=clang SANITIZE=1 CFLAGS='-O1 -g -fsanitize=fuzzer-no-link'

fuzz-run: $(FUZZERS:%=fuzz-run-%)

# New inputs go to the first folder named, so the seeds are only read. A finding stays in $(BUILD)/fuzz.
$(FUZZERS:%=fuzz-run-%): fuzz-run-%: $(BUILD)/fuzz/%
	@mkdir -p $<.corpus
	$< -max_total_time=$(FUZZ_SECONDS) -timeout=20 -entropic=0 -artifact_prefix=$<- \
		$(addprefix -dict=,$(wildcard fuzz/$*.dict)) $<.corpus $(wildcard fuzz/seeds/$*) $(MORE_SEEDS) \
		> $<.log 2>&1 || { tail -n 80 $<.log; exit 1; }
	@echo "fuzz/$*: $$(grep '^Done' $<.log)"

$(FUZZERS:%=$(BUILD)/fuzz/%): %: %.o $(CORE)
	$(CC) $(PROJECT_CFLAGS) $(CFLAGS) $(LDFLAGS) -fsanitize=fuzzer $(FUZZ_LDFLAGS) -o $@ $^ $(LIBS)

# Tracing comparisons would take 40% of the time of `generated`, and cannot guide it. The objects are shared.
COMPARISONS := $(addprefix __sanitizer_cov_trace_,switch $(foreach size,1 2 4 8,cmp$(size) const_cmp$(size)))
$(BUILD)/fuzz/generated: FUZZ_LDFLAGS := \
	$(foreach name,$(COMPARISONS),-Wl,--wrap=$(name),--defsym=__wrap_$(name)=ignore_comparison)
fuzz-run-generated: export JSL_FUZZ_REACH := 1

# The stand-in for Flux is the unit tests', and so are its scenarios.
STAND_IN := $(call objects,$(wildcard tests/unit/runtime/flux/stand_in/*.c))
$(BUILD)/fuzz/scheduler: $(STAND_IN)
fuzz-run-scheduler: MORE_SEEDS := tests/unit/runtime/flux/scenarios

$(BUILD)/stand-in: $(BUILD)/tests/systems/stand_in_player.o $(STAND_IN) $(CORE)
	$(CC) $(PROJECT_CFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)
test-flux: $(BUILD)/stand-in
