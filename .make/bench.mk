# Benchmarks, and the instruction counts that guard them.

$(BUILD)/tests/bench/churn: %: %.o $(call objects,$(FORMAT_SOURCES)) $(BUILD)/libjslmatch.a
	$(CC) $(PROJECT_CFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

.PHONY: bench test-speed speed-ceilings need-speed
need-speed:
	@$(PACKAGES) install speed

bench test-speed speed-ceilings: $(BUILD)/jsl $(BUILD)/libjslmatch.a $(BUILD)/tests/bench/churn | need-speed

bench: $(BUILD)/docs/examples/minimal
	$(PYTHON) -B tests/bench/side_by_side.py $(BUILD) $(if $(INPUTS),--inputs '$(INPUTS)') $(if $(RACKS),--racks $(RACKS)) \
		$(if $(STREAMS),--streams $(STREAMS)) $(if $(RUNS),--runs $(RUNS)) $(if $(GROWN),--grown $(GROWN))

bench: bench-queues
.PHONY: bench-queues
bench-queues: $(BUILD)/jsl
	$(PYTHON) -B tests/bench/queues.py $< $(if $(QUEUES),--generator '$(QUEUES)') $(if $(RUNS),--runs $(RUNS))

bench: bench-state
.PHONY: bench-state
bench-state: $(BUILD)/jsl
	$(PYTHON) -B tests/bench/state.py $(BUILD) $(if $(RUNS),--runs $(RUNS))

bench: bench-run bench-status
.PHONY: bench-run bench-status
bench-run bench-status: bench-%: $(BUILD)/jsl
	$(PYTHON) -B tests/bench/$*.py $< $(if $(RUNS),--runs $(RUNS))

test-speed:
	$(PYTHON) -B tests/bench/instructions.py $(BUILD)

speed-ceilings:
	$(PYTHON) -B tests/bench/instructions.py $(BUILD) --rewrite

.PHONY: bench-sweep
bench-sweep: $(BUILD)/jsl
	$(PYTHON) tests/bench/sweep $<

.PHONY: bench-slurm-import
bench-slurm-import: $(BUILD)/jsl
	@$(PACKAGES) install slurm
	$(PYTHON) tests/bench/slurm-import $< $(or $(SCRIPTS),$(error name a folder of sbatch scripts: SCRIPTS=folder))

.PHONY: bench-limits
bench-limits: $(BUILD)/jsl | need-speed
	PYTHONPATH=tests/e2e $(PYTHON) -B tests/bench/limits.py $< '$(ROWS)'

.PHONY: bench-lsp
bench-lsp: $(BUILD)/jsl
	$(PYTHON) tests/bench/lsp $<

bench: bench-flux
.PHONY: bench-flux
bench-flux: all
	$(PYTHON) -B tests/bench/flux_scheduler.py $(BUILD)
