# make            build build/jsl, build/libjslmatch.a, build/libjslformats.a and build/sched-jsl.so
# make setup      install what building and testing need; with lint or fuzz, what those need too
# make demo       compile an example and place it on a small cluster
# make install    install under PREFIX, staged in DESTDIR; `make uninstall` undoes it. See docs/guide/install.md
# make deb        make a Debian package in build/
# make portable   make a tarball in build/ whose jsl and Flux module need only glibc 2.28; needs micromamba
# make dist       make a source tarball in build/ that needs no flex or bison
# make test       run every test; SANITIZE=1 does so under ASan and UBSan
# make test-clouds  validate the documents for AWS Batch and Google Batch; installs what that needs
# make test-kubernetes  run the Kubernetes targets against a control plane on loopback
# make test-slurm  run the end-to-end programs on private Slurms of several kinds, installed if it is missing
# make test-flux  run programs on a Flux instance of four nodes; needs `flux` on PATH
# make test-same  compare what generated programs see under `jsl run`, in pods, on Slurm and on Flux; SAME_SEED=1
# make test-editors  test the grammars, and use the language server from Neovim and from VS Code in Chromium
# make test-tree-sitter  compare the tree-sitter grammar with bison's, and try it in Neovim and Helix
# make test-page  open the page of `jsl schedule --html` in Chromium, installed if it is missing
# make vsix       package the VS Code extension as build/jsl.vsix; needs Node 20
# make tree-sitter  build the tree-sitter grammar for Neovim and Helix; `make zed-extension` does so for Zed
# make coverage   run the tests, and fail if they reach under 90% of the lines of compiler/ or of runtime/;
#                 SANITIZE=1 works here too
# make lint       check format, static analysis and layering
# make fuzz       run each harness in fuzz/ for FUZZ_SECONDS; FUZZERS="plan cluster" picks some
# make docs       write the manual's stdlib.md from the comments in stdlib/, and its features.md from the emitters
# make picture    take the README's picture of a schedule again
# make test-speed  count instructions against tests/bench/ceilings.txt, which `make speed-ceilings` rewrites
# make bench      time jsl beside Fluxion's `resource-query`, if that is on PATH. INPUTS=folder has the clusters and
#                 streams; RACKS="16 176" and STREAMS="one-core mixed" pick some; RUNS=5; GROWN=0 leaves growth out
# make bench-queues  time `jsl schedule` on 10,000 waiting jobs, as `make bench` does too; QUEUES=program makes them
# make bench-state  time one more job in a state of 100,000 ended bookings, as `make bench` does too
# make bench-run  time `jsl run` of 1,000 trivial jobs beside `make -j`, as `make bench` does too
# make bench-status  time `jsl status` of 100,000 jobs, as `make bench` does too
# make bench-sweep  time the compiler on sweeps of up to 100,000 jobs, and on a sheet of 40,000 rows
# make bench-slurm-import SCRIPTS=folder  import sbatch scripts and have a private Slurm compare the results
# make bench-limits  time the refusal of each limit, and growth below the limits; ROWS=pattern picks some
# make bench-lsp  time the language server from an edit to its diagnostics
# make format     apply clang-format
#
# WERROR=1 makes a compiler warning outside tests/ an error. This file builds and tests; the rest is in .make/.

PYTHON ?= /usr/bin/python3
CFLAGS ?= -O2 -g
OBJCOPY ?= objcopy
BUILD ?= build$(if $(SANITIZE),/sanitize)

# conda's pkg-config would look for libraries there.
unexport PREFIX
LIBRARIES := expat jansson yaml-0.1
# Only hwloc's header is needed, and it may be there without a file for pkg-config.
LIBRARY_CFLAGS := $(patsubst -I%,-isystem %,$(shell for name in $(LIBRARIES) hwloc; do \
	pkg-config --cflags $$name; done 2> /dev/null))
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wformat=2
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
LANGUAGE = -std=c11 -D_GNU_SOURCE $(WARNINGS) -I. -Iruntime/include -I$(BUILD) $(LIBRARY_CFLAGS)
# gcc 12 can use an MMX register and never clear it, after which arithmetic on a long double gives NaN.
NO_MMX := $(if $(filter x86_64-%,$(shell $(CC) -dumpmachine 2> /dev/null)),-mno-mmx)
PROJECT_CFLAGS = $(LANGUAGE) $(NO_MMX) $(if $(SANITIZE),$(SANITIZERS)) \
	$(if $(WERROR),$(if $(filter tests/%,$<),,-Werror))
# Before glibc 2.34, dlopen and threads are not in libc itself.
GLIBC_LIBS := -lm -ldl -pthread
LIBS = $(shell pkg-config --libs $(LIBRARIES)) -lcsv $(GLIBC_LIBS)

files = $(sort $(shell find $(1) -name '$(2)'))
FORMAT_SOURCES := $(call files,runtime/formats,*.c)
SCHEDULE_SOURCES := $(call files,runtime/schedule,*.c)
MODULE_ENTRY := runtime/flux/libflux/module.c
FLUX_SOURCES := $(filter-out $(MODULE_ENTRY),$(call files,runtime/flux,*.c))
MATCH_SOURCES := $(filter-out $(FORMAT_SOURCES) $(SCHEDULE_SOURCES) runtime/flux/%,$(call files,runtime,*.c))
# lstopo's XML needs expat and hwloc, so libjslformats leaves it out.
READER_SOURCES := $(filter-out runtime/formats/cluster.c runtime/formats/hwloc/%,$(FORMAT_SOURCES))
CLI_SOURCES := $(call files,compiler/cli,*.c)
COMPILER_SOURCES := $(filter-out $(CLI_SOURCES),$(call files,compiler,*.c))
UNIT_SOURCES := $(call files,tests/unit,*.c)
STDLIB := $(sort $(wildcard stdlib/*.jsl stdlib/*/*.jsl))
GENERATED := $(if $(wildcard grammar/parser.y),$(BUILD)/grammar/parser.c $(BUILD)/grammar/lexer.c) \
	$(if $(STDLIB),$(BUILD)/stdlib.c)
GENERATED += $(BUILD)/diagnostics_page.c $(BUILD)/shipped_scripts.c $(BUILD)/schedule_page.c
SHIPPED_SCRIPTS := $(sort $(wildcard $(addprefix compiler/target/*/*.,sh py awk lua)))
PAGE := compiler/schedule/view/page
PAGE_SCRIPTS := $(addprefix $(PAGE)/,data.js hosts.js format.js lanes.js plot.js gantt.js margin.js usage.js \
	tooltip.js filter.js tables.js main.js)

objects = $(patsubst %.c,$(BUILD)/%.o,$(1))
CORE := $(call objects,$(COMPILER_SOURCES) $(FLUX_SOURCES) $(SCHEDULE_SOURCES) $(FORMAT_SOURCES)) \
	$(GENERATED:.c=.o) $(BUILD)/libjslmatch.a

# Tests and benchmarks keep their records out of the user's own.
export XDG_STATE_HOME := $(abspath $(BUILD))/state

.PHONY: all setup demo test test-unit test-e2e clean
.DELETE_ON_ERROR:
.SUFFIXES:

all: $(BUILD)/jsl $(BUILD)/libjslmatch.a $(BUILD)/libjslformats.a $(BUILD)/sched-jsl.so $(BUILD)/modprobe.d/jsl.toml

# ---- Tools ----

# A tarball brings its parser and lexer, which serve until the grammar is changed.
SHIPPED_PARSER := $(shell sha256sum --status -c grammar/generated/sources.sha256 2> /dev/null && echo yes)

NEEDS := need-build need-grammar need-test need-lint need-fuzz
PACKAGES = CC='$(CC)' CPPFLAGS='$(subst ','\'',$(LIBRARY_CFLAGS) $(CPPFLAGS))' PYTHON='$(PYTHON)' sh .ci/packages
.PHONY: $(NEEDS)

setup:
	@$(PACKAGES) install build $(if $(SHIPPED_PARSER),,grammar) test $(filter lint fuzz,$(MAKECMDGOALS))

# Whatever runs a tool waits for one of these, and they wait for setup, so `make -j setup test` is safe.
$(NEEDS): need-%: $(filter setup,$(MAKECMDGOALS))
	@$(PACKAGES) check $*

# ---- Building ----

$(BUILD)/jsl: $(call objects,$(CLI_SOURCES)) $(CORE)
	$(CC) $(PROJECT_CFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/libjslmatch.a: $(call objects,$(MATCH_SOURCES))
	@mkdir -p $(@D)
	$(RM) $@ && $(AR) qcs $@ $^

# So that a program linked with --gc-sections keeps only the functions that it reaches.
$(call objects,$(MATCH_SOURCES)): private PROJECT_CFLAGS += -ffunction-sections

# One object, in which only the public names are global: the others, such as json_collect, might be a program's too.
$(BUILD)/libjslformats.a: $(call objects,$(READER_SOURCES))
	$(LD) -r -o $(@:.a=.o) $^
	$(OBJCOPY) --wildcard --keep-global-symbol='jslf_*' $(@:.a=.o)
	$(RM) $@ && $(AR) qcs $@ $(@:.a=.o)

$(BUILD)/%.o: %.c | need-build $(GENERATED)
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# The shared libraries have objects of their own, so the static ones pay nothing for them.
$(BUILD)/pic/%.o: %.c | need-build
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CFLAGS) $(CPPFLAGS) $(CFLAGS) -fPIC -fno-semantic-interposition -ffunction-sections \
		-MMD -MP -c -o $@ $<

# The module of Flux's broker, and the file that makes it the scheduler of a new instance.
$(BUILD)/sched-jsl.so: runtime/flux/libflux/module.map \
		$(call objects,$(addprefix pic/,$(MODULE_ENTRY) $(FLUX_SOURCES) $(SCHEDULE_SOURCES) $(FORMAT_SOURCES) $(MATCH_SOURCES)))
	$(CC) $(PROJECT_CFLAGS) $(CFLAGS) $(LDFLAGS) -shared -Wl,--version-script,$<,--gc-sections,--as-needed \
		$(if $(SANITIZE),,-z defs) -o $@ $(filter %.o,$^) $(LIBS)

write_modprobe = sed 's|@MODULE@|$(subst &,\&,$(1))|' runtime/flux/libflux/modprobe.toml
$(BUILD)/modprobe.d/jsl.toml: runtime/flux/libflux/modprobe.toml
	@mkdir -p $(@D)
	$(call write_modprobe,$(abspath $(BUILD))/sched-jsl.so) > $@

$(GENERATED:.c=.o): %.o: %.c | need-build $(GENERATED)
	$(CC) $(PROJECT_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

ifdef SHIPPED_PARSER
$(BUILD)/grammar/parser.c $(BUILD)/grammar/lexer.c: $(BUILD)/grammar/%.c: grammar/generated/%.c
	@mkdir -p $(@D)
	cp $(wildcard grammar/generated/$*.[ch]) $(@D)
else
$(BUILD)/grammar/parser.c: grammar/parser.y | need-grammar
	@mkdir -p $(@D)
	bison -Wall -Werror --header=$(@:.c=.h) -o $@ $<

$(BUILD)/grammar/lexer.c: grammar/lexer.l | need-grammar
	@mkdir -p $(@D)
	flex -o $@ $<
endif

$(BUILD)/stdlib.c: compiler/embed.sh $(STDLIB)
	@mkdir -p $(@D)
	sh $< modules $(STDLIB) > $@

$(BUILD)/diagnostics_page.c: docs/reference/diagnostics.md compiler/embed.sh
	@mkdir -p $(@D)
	sh compiler/embed.sh text diagnostics_page $< > $@

.PHONY: docs
docs: $(BUILD)/jsl
	$< explain std > docs/reference/stdlib.md
	$< explain systems > docs/systems/features.md

$(BUILD)/shipped_scripts.c: compiler/embed.sh $(SHIPPED_SCRIPTS)
	@mkdir -p $(@D)
	sh $< texts $(SHIPPED_SCRIPTS) > $@

$(BUILD)/schedule_page.c: $(PAGE)/page.html $(PAGE)/style.css $(PAGE_SCRIPTS) compiler/embed.sh
	@mkdir -p $(@D)
	sh compiler/embed.sh text schedule_page $(PAGE)/page.html > $@
	sh compiler/embed.sh text schedule_style $(PAGE)/style.css >> $@
	cat $(PAGE_SCRIPTS) | sh compiler/embed.sh text schedule_script - >> $@

demo: $(BUILD)/jsl
	$< build docs/examples/train.jsl --yaml
	$< match docs/examples/train.jsl --cluster docs/examples/cluster.json

# ---- Tests ----

$(call objects,$(UNIT_SOURCES)): | need-test

# tests/unit/runtime/faults makes these fail.
WRAPPED := malloc calloc realloc strdup strndup asprintf vasprintf
$(BUILD)/unit-tests: $(call objects,$(UNIT_SOURCES)) $(CORE)
	$(CC) $(PROJECT_CFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS) -lcriterion $(WRAPPED:%=-Wl,--wrap=%)

test: test-unit test-e2e

# Criterion passes a test whose process leaks, so the sanitizers' reports are collected and looked for.
test-unit: $(BUILD)/unit-tests
	@$(RM) $(BUILD)/report.*
	ASAN_OPTIONS=log_path=$(abspath $(BUILD))/report $<; status=$$?; \
	! grep -s '' $(BUILD)/report.* && exit $$status

C_EXAMPLES := $(patsubst %,$(BUILD)/docs/examples/%,embed minimal)
$(C_EXAMPLES): %: %.o $(BUILD)/libjslmatch.a
	$(CC) $(PROJECT_CFLAGS) $(CFLAGS) $(LDFLAGS) -Wl,--gc-sections -o $@ $^

$(BUILD)/docs/examples/place: %: %.o $(BUILD)/libjslformats.a $(BUILD)/libjslmatch.a
	$(CC) $(PROJECT_CFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lm

test-e2e: $(BUILD)/jsl $(C_EXAMPLES) $(BUILD)/docs/examples/place | need-test
	JSL=$(abspath $<) $(PYTHON) -m pytest -q -p no:cacheprovider -n auto tests/e2e

# Counts go to one of a few shared files, since the tests start thousands of processes.
# Under the sanitizers a process spends much of its time starting, and less if it has nothing to relocate.
COVERAGE := $(BUILD)/coverage
COUNTING := $(if $(SANITIZE),-O1 -gline-tables-only,-O0) -fcoverage-mapping -fprofile-instr-generate=$(abspath $(COVERAGE))/counts/%4m.profraw
.PHONY: coverage
coverage:
	@$(PACKAGES) install build $(if $(SHIPPED_PARSER),,grammar) test fuzz
	@$(RM) -r $(COVERAGE)/counts
	$(MAKE) test BUILD=$(COVERAGE) CC=clang CFLAGS='$(COUNTING)' LDFLAGS=-no-pie
	@sh .ci/coverage $(COVERAGE) 90

clean:
	$(RM) -r build

include $(sort $(wildcard .make/*.mk))
-include $(shell find $(addprefix $(BUILD)/,compiler runtime pic grammar tests fuzz docs) -name '*.d' 2>/dev/null)
