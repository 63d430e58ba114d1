# Format, static analysis and layering.

C_FILES := $(call files,compiler runtime tests fuzz docs .make,*.[ch])
# The scanner needs headers that tree-sitter generates, so `make test-tree-sitter` analyses it.
FORMATTED := $(C_FILES) $(call files,grammar/editors,*.c)
.PHONY: lint lint-sources lint-format lint-tidy lint-scripts lint-layers format

lint: lint-sources lint-layers
lint-sources: lint-format lint-scripts lint-tidy

lint-format: | need-lint
	@clang-format --dry-run --Werror $(FORMATTED)

lint-scripts: | need-lint
	shellcheck .ci/coverage .ci/run .ci/packages .ci/layers $(shell find compiler stdlib tests docs -name '*.sh')
	shellcheck .ci/install .ci/deb .ci/portable-kit .ci/needs-only-glibc compiler/cli/completion/jsl.bash
	flake8 . tests/bench/lsp tests/bench/sweep tests/bench/slurm-import
	mypy --disallow-untyped-defs --ignore-missing-imports --cache-dir=$(BUILD)/mypy \
		compiler/target/flux compiler/target/cloud .make/portable
	luacheck --quiet --no-color --max-line-length 125 --globals vim shell plugin task source -- $(call files,compiler grammar tests,*.lua)
	tsc --noEmit --allowJs --checkJs --strict --noUnusedLocals --target es2020 --lib es2020,dom $(PAGE_SCRIPTS)

# The limit on the code in the minimal example keeps the core small. It holds for gcc's default build on x86-64.
DEFAULT_BUILD = $(and $(filter file,$(origin CFLAGS)),$(if $(SANITIZE)$(CPPFLAGS),,yes), \
	$(filter x86_64-%,$(shell $(CC) -dumpmachine)),$(shell $(CC) -v 2>&1 | grep '^gcc version'))
lint-layers: $(BUILD)/jsl $(BUILD)/sched-jsl.so $(BUILD)/libjslmatch.map $(BUILD)/docs/examples/minimal
	CC='$(CC)' sh .ci/layers $(BUILD) $(if $(DEFAULT_BUILD),90000)

lint-tidy: $(patsubst %.c,$(BUILD)/%.tidy,$(filter %.c,$(C_FILES)))

$(BUILD)/tests/programs/%.tidy: private LANGUAGE += $(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I mpich))

# One stamp a file: only what changed, or includes what changed, is analysed again.
$(BUILD)/%.tidy: %.c .clang-tidy tests/.clang-tidy | need-lint need-test $(GENERATED)
	@mkdir -p $(@D)
	@echo clang-tidy $<
	@$(CC) $(LANGUAGE) -MM -MP -MT $@ -MF $@.d $<
	@clang-tidy --quiet $< -- $(LANGUAGE) -fno-caret-diagnostics
	@touch $@

format:
	@clang-format -i $(FORMATTED)
