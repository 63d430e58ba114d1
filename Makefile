# make            build build/jsl and build/libjslmatch.a
# make setup      install what building and testing need; with lint or fuzz, what those need too
# make demo       compile an example and place it on a small cluster
# make install    install under PREFIX, staged in DESTDIR; `make uninstall` undoes it. See docs/install.md
# make deb        make a Debian package in build/
# make dist       make a source tarball in build/ that needs no flex or bison
# make test       run every test; SANITIZE=1 does so under ASan and UBSan
# make test-clouds  validate the documents for AWS Batch and Google Batch; installs what that needs
# make test-kubernetes  run the Kubernetes targets against a control plane on loopback
# make test-slurm  run the end-to-end programs on a private Slurm, installed if it is missing
# make test-flux  run programs on a Flux instance of four nodes; needs `flux` on PATH
# make test-editors  test the grammars and the VS Code extension, and drive the language server from Neovim
# make vsix       package the VS Code extension as build/jsl.vsix; needs Node 20
# make coverage   run the tests, and fail if they reach under 90% of the lines of compiler/ or of runtime/
# make lint       check format, static analysis and layering
# make fuzz       run each harness in fuzz/ for FUZZ_SECONDS; FUZZERS="plan cluster" picks some
# make docs       write docs/stdlib.md from the comments in stdlib/, and docs/features.md from the emitters
# make test-speed  count instructions against tests/bench/ceilings.txt, which `make speed-ceilings` rewrites
# make bench      time jsl beside Fluxion's `resource-query`, if that is on PATH. INPUTS=folder has the clusters and
#                 streams; RACKS="16 176" and STREAMS="one-core mixed" pick some; RUNS=5; GROWN=0 leaves growth out
# make bench-sweep  time the compiler on sweeps of up to 100,000 jobs
# make bench-slurm-import SCRIPTS=folder  import sbatch scripts and have a private Slurm compare the results
# make bench-limits  time the refusal of each limit, and growth below the limits; ROWS=pattern picks some
# make bench-lsp  time the language server from an edit to its diagnostics
# make format     apply clang-format
#
# WERROR=1 makes a compiler warning outside tests/ an error.

PYTHON ?= /usr/bin/python3
CFLAGS ?= -O2 -g
BUILD ?= build$(if $(SANITIZE),/sanitize)
FUZZ_SECONDS ?= 20
FUZZERS ?= $(basename $(notdir $(wildcard fuzz/*.c)))

LIBRARIES := jansson yajl yaml-0.1
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wformat=2
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
LANGUAGE = -std=c11 -D_GNU_SOURCE $(WARNINGS) -I. -Iruntime/include -I$(BUILD)
PROJECT_CFLAGS = $(LANGUAGE) $(if $(SANITIZE),$(SANITIZERS)) \
	$(if $(WERROR),$(if $(filter tests/%,$<),,-Werror))
LIBS = $(shell pkg-config --libs $(LIBRARIES)) -lm

MATCH_SOURCES := $(wildcard runtime/match/*.c)
FORMAT_SOURCES := $(wildcard runtime/formats/*.c)
CLI_SOURCES := $(wildcard compiler/cli/*.c)
COMPILER_SOURCES := $(filter-out $(CLI_SOURCES),$(wildcard compiler/*.c compiler/*/*.c))
UNIT_SOURCES := $(wildcard tests/unit/*/*.c)
STDLIB := $(sort $(wildcard stdlib/*.jsl stdlib/*/*.jsl))
GENERATED := $(if $(wildcard grammar/parser.y),$(BUILD)/grammar/parser.c $(BUILD)/grammar/lexer.c) \
	$(if $(STDLIB),$(BUILD)/stdlib.c)
GENERATED += $(BUILD)/diagnostics_page.c $(BUILD)/shipped_scripts.c $(BUILD)/schedule_page.c
SHIPPED_SCRIPTS := $(sort $(wildcard compiler/emit/*.sh compiler/emit/*.py))
PAGE := compiler/schedule/page
PAGE_SCRIPTS := $(addprefix $(PAGE)/,data.js format.js plot.js gantt.js usage.js tables.js main.js)
C_FILES := $(sort $(shell find compiler runtime tests fuzz docs -name '*.[ch]'))

objects = $(patsubst %.c,$(BUILD)/%.o,$(1))
CORE := $(call objects,$(COMPILER_SOURCES) $(FORMAT_SOURCES)) $(GENERATED:.c=.o) $(BUILD)/libjslmatch.a

.PHONY: all setup demo test test-unit test-e2e fuzz fuzz-run format clean
.PHONY: lint lint-format lint-tidy lint-scripts lint-layers
.DELETE_ON_ERROR:
.SUFFIXES:

all: $(BUILD)/jsl $(BUILD)/libjslmatch.a

# ---- Tools ----

# A tarball brings its parser and lexer, which serve until the grammar is changed.
SHIPPED_PARSER := $(shell sha256sum --status -c grammar/generated/sources.sha256 2> /dev/null && echo yes)

NEEDS := need-build need-grammar need-test need-lint need-fuzz
PACKAGES = CC='$(CC)' PYTHON='$(PYTHON)' sh .ci/packages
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
	$(RM) $@ && $(AR) rcs $@ $^

# What no match or load spends its time in is compiled for size, unless CFLAGS is given.
SMALL_SOURCES := $(wildcard $(patsubst %,runtime/match/%.c,allocation_* bind* cluster_digest explain* idset \
	phrase plan_encode policy_attribute queue shortfall split* units))
ifeq ($(origin CFLAGS),file)
$(call objects,$(SMALL_SOURCES) $(SMALL_SOURCES:%=pic/%)): private CFLAGS += -Os
endif

$(BUILD)/%.o: %.c | need-build $(GENERATED)
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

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

$(BUILD)/diagnostics_page.c: docs/diagnostics.md compiler/embed.sh
	@mkdir -p $(@D)
	sh compiler/embed.sh text diagnostics_page $< > $@

.PHONY: docs
docs: $(BUILD)/jsl
	$< explain std > docs/stdlib.md
	$< explain systems > docs/features.md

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

# ---- Installing ----

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
DOCDIR ?= $(DATADIR)/doc/jsl
MANDIR ?= $(DATADIR)/man
ZSHDIR ?= $(DATADIR)/zsh/site-functions
LDCONFIG ?= /sbin/ldconfig

VERSION = $(shell sed -n 's/^.define JSL_VERSION "\(.*\)"/\1/p' compiler/cli/command.h)
# Raised only by a change that breaks programs already linked.
SONAME := libjslmatch.so.1
last_commit = $(if $(wildcard .git),$(shell git log -1 --format='$(1)'))
SOURCE_DATE_EPOCH ?= $(or $(call last_commit,%ct),$(shell date -r Makefile +%s))
MAINTAINER ?= $(call last_commit,%an <%ae>)
.PHONY: version installable install uninstall deb need-deb dist

version:
	@echo $(VERSION)

installable: all $(BUILD)/$(SONAME)

# The shared library has objects of its own, so the static one pays nothing for it.
$(BUILD)/pic/%.o: %.c | need-build
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CFLAGS) $(CPPFLAGS) $(CFLAGS) -fPIC -fno-semantic-interposition -MMD -MP -c -o $@ $<

# Internal functions also start with jslm_, so the public ones are listed by name.
$(BUILD)/libjslmatch.map: runtime/include/jslmatch.h
	@mkdir -p $(@D)
	{ echo '{ global:'; sed -nE '/^typedef/d; s/^([a-z].*[ *])?(jslm_\w+)\(.*/\2;/p' $<; echo 'local: *; };'; } > $@

$(BUILD)/$(SONAME): $(BUILD)/libjslmatch.map $(call objects,$(MATCH_SOURCES:%=pic/%))
	$(CC) $(PROJECT_CFLAGS) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME),--version-script,$<,-z,defs \
		-o $@ $(filter %.o,$^)

# $(call each_copied,ACTION) calls ACTION with a mode, files, and the folder they go to.
define each_copied
$(call $(1),755,$(BUILD)/jsl,$(BINDIR))
$(call $(1),644,$(BUILD)/libjslmatch.a $(BUILD)/$(SONAME),$(LIBDIR))
$(call $(1),644,runtime/include/jslmatch.h,$(INCLUDEDIR))
$(call $(1),644,compiler/cli/completion/jsl.bash,$(DATADIR)/bash-completion/completions)
$(call $(1),644,compiler/cli/completion/_jsl,$(ZSHDIR))
$(foreach editor,vim/vimfiles nvim/site,$(foreach kind,$(notdir $(wildcard grammar/editors/vim/*)), \
	$(call $(1),644,grammar/editors/vim/$(kind)/jsl.vim,$(DATADIR)/$(editor)/$(kind)) &&)) true
$(call $(1),644,grammar/editors/jsl.tmLanguage.json,$(DATADIR)/jsl)
$(call $(1),644,README.md,$(DOCDIR))
$(call $(1),644,runtime/include/jslmatch.h,$(DOCDIR)/runtime/include)
$(call $(1),644,$(wildcard docs/*.*),$(DOCDIR)/docs)
$(call $(1),644,$(wildcard docs/examples/*.*),$(DOCDIR)/docs/examples)
endef
put = install -D -m $(1) -t '$(DESTDIR)$(3)' $(2)
take = $(RM) $(foreach file,$(notdir $(2)),'$(DESTDIR)$(3)/$(file)')
INSTALLED_LINK = '$(DESTDIR)$(LIBDIR)/libjslmatch.so'
INSTALLED_PC = '$(DESTDIR)$(LIBDIR)/pkgconfig/jslmatch.pc'
INSTALLED_MAN = '$(DESTDIR)$(MANDIR)/man1/jsl.1'
CHECK_FOLDERS = $(foreach name,BINDIR LIBDIR INCLUDEDIR DATADIR,$(if $(filter /%,$(firstword $($(name)))),, \
	$(error $(name) is `$($(name))`; give PREFIX and the other folders as absolute paths)))
REFRESH_LOADER = $(if $(DESTDIR),,if [ "$$(id -u)" = 0 ]; then $(LDCONFIG); fi)

# The two files that name folders are written in place, so `sudo make install` leaves nothing in the build.
install: installable
	$(CHECK_FOLDERS)
	$(call each_copied,put)
	ln -sf $(SONAME) $(INSTALLED_LINK)
	install -D -m 644 /dev/null $(INSTALLED_PC)
	{ printf '%s\n' 'prefix=$(PREFIX)' 'libdir=$(LIBDIR)' 'includedir=$(INCLUDEDIR)' '' | sed 's/ /\\ /g'; \
		sed 's/@VERSION@/$(VERSION)/' runtime/match/jslmatch.pc.in; } > $(INSTALLED_PC)
	install -D -m 644 /dev/null $(INSTALLED_MAN)
	sh docs/man/page.sh $(BUILD)/jsl "$$(date -ud @$(SOURCE_DATE_EPOCH) +%F)" '$(DOCDIR)' > $(INSTALLED_MAN)
	$(REFRESH_LOADER)

uninstall:
	$(CHECK_FOLDERS)
	$(call each_copied,take)
	$(RM) $(INSTALLED_LINK) $(INSTALLED_PC) $(INSTALLED_MAN)
	for folder in $(addprefix '$(DOCDIR)'/,docs/examples docs runtime/include runtime) '$(DOCDIR)' '$(DATADIR)/jsl'; do \
		[ ! -d '$(DESTDIR)'"$$folder" ] || rmdir --ignore-fail-on-non-empty '$(DESTDIR)'"$$folder"; done
	$(REFRESH_LOADER)

need-deb:
	@$(PACKAGES) install deb

deb: installable | need-deb
	$(if $(MAINTAINER),,$(error there is no commit to take a maintainer from; give MAINTAINER='Name <address>'))
	$(RM) -r $(BUILD)/deb
	umask 022 && $(MAKE) install DESTDIR=$(BUILD)/deb/debian/jsl PREFIX=/usr \
		LIBDIR=/usr/lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH) ZSHDIR=/usr/share/zsh/vendor-completions
	SOURCE_DATE_EPOCH=$(SOURCE_DATE_EPOCH) sh .ci/deb $(BUILD)/deb $(VERSION) "$(MAINTAINER)" \
		$(BUILD)/jsl_$(VERSION)_$$(dpkg --print-architecture).deb

# The files that git tracks, and the parser and lexer with the sums of what they were made from.
dist: DIST = jsl-$(VERSION)
dist: $(BUILD)/grammar/parser.c $(BUILD)/grammar/lexer.c
	$(if $(wildcard .git),,$(error `make dist` packs the files that git tracks, so it needs a clone))
	$(RM) -r $(BUILD)/dist && mkdir -p $(BUILD)/dist/$(DIST)/grammar/generated
	git ls-files -z | xargs -0 cp -P --parents -t $(BUILD)/dist/$(DIST)
	cp $^ $(BUILD)/grammar/parser.h $(BUILD)/dist/$(DIST)/grammar/generated
	sha256sum grammar/parser.y grammar/lexer.l > $(BUILD)/dist/$(DIST)/grammar/generated/sources.sha256
	tar -C $(BUILD)/dist --sort=name --format=gnu --mtime=@$(SOURCE_DATE_EPOCH) --owner=0 --group=0 --numeric-owner \
		--mode=u=rwX,go=rX -I 'gzip -9n' -cf $(BUILD)/$(DIST).tar.gz $(DIST)
	$(RM) -r $(BUILD)/dist

# ---- Tests ----

$(call objects,$(UNIT_SOURCES)): | need-test

# tests/unit/faults makes these fail.
WRAPPED := malloc calloc realloc strdup strndup asprintf
$(BUILD)/unit-tests: $(call objects,$(UNIT_SOURCES)) $(CORE)
	$(CC) $(PROJECT_CFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS) -lcriterion $(WRAPPED:%=-Wl,--wrap=%)

test: test-unit test-e2e

# Criterion passes a test whose process leaks, so the sanitizers' reports are collected and looked for.
test-unit: $(BUILD)/unit-tests
	@$(RM) $(BUILD)/report.*
	ASAN_OPTIONS=log_path=$(abspath $(BUILD))/report $<; status=$$?; \
	! grep -s '' $(BUILD)/report.* && exit $$status

$(BUILD)/docs/examples/embed: %: %.o $(BUILD)/libjslmatch.a
	$(CC) $(PROJECT_CFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $^

test-e2e: $(BUILD)/jsl $(BUILD)/docs/examples/embed | need-test
	JSL=$(abspath $<) $(PYTHON) -m pytest -q -p no:cacheprovider -n auto tests/e2e

# Counts go to one of a few shared files, since the tests start thousands of processes.
COVERAGE := build/coverage
COUNTING := -O0 -fcoverage-mapping -fprofile-instr-generate=$(abspath $(COVERAGE))/counts/%4m.profraw
.PHONY: coverage
coverage:
	@$(PACKAGES) install build $(if $(SHIPPED_PARSER),,grammar) test fuzz
	@$(RM) -r $(COVERAGE)/counts
	$(MAKE) test BUILD=$(COVERAGE) CC=clang CFLAGS='$(COUNTING)'
	@sh .ci/coverage $(COVERAGE) 90

# Only the protos and their reader are used, so no package's scripts run.
CLOUD_MODULES := build/clouds/node_modules
$(CLOUD_MODULES)/installed: | need-clouds
	npm install --prefix $(dir $(@D)) --ignore-scripts --no-package-lock --no-audit --no-fund \
		@google-cloud/batch@2.5.0 protobufjs@7.6.6
	@touch $@

.PHONY: test-clouds need-clouds
need-clouds:
	@$(PACKAGES) install test clouds

test-clouds: $(BUILD)/jsl $(CLOUD_MODULES)/installed | need-clouds
	JSL=$(abspath $<) NODE_MODULES=$(abspath $(CLOUD_MODULES)) \
		$(PYTHON) -m pytest -q -p no:cacheprovider tests/systems/test_cloud_documents.py

# Kubernetes' programs come from PATH, or else from conda-forge.
KUBERNETES := $(abspath build/kubernetes)
.PHONY: test-kubernetes
test-kubernetes: export PATH := $(PATH):$(KUBERNETES)/bin
test-kubernetes: $(BUILD)/jsl | need-test
	@which etcd kube-apiserver kube-controller-manager kubectl openssl > /dev/null || \
		micromamba create -qy -p $(KUBERNETES) -c conda-forge kubernetes-server kubernetes-client etcd openssl || \
		{ echo "Put etcd, kube-apiserver, kube-controller-manager, kubectl and openssl on PATH, or micromamba" >&2; exit 1; }
	JSL=$(abspath $<) PYTHONPATH=tests/e2e $(PYTHON) -m pytest -q -rs -p no:cacheprovider \
		tests/systems/test_kubernetes_cluster.py

.PHONY: test-slurm
test-slurm: $(BUILD)/jsl | need-test
	@$(PACKAGES) install slurm
	JSL=$(abspath $<) bash tests/systems/with-slurm.sh \
		$(PYTHON) -m pytest -q -p no:cacheprovider tests/systems/test_real_slurm.py
	JSL=$(abspath $<) bash tests/systems/with-slurm.sh --controller-only tests/systems/declared-nodes.conf \
		$(PYTHON) -m pytest -q -p no:cacheprovider tests/systems/test_slurm_round_trip.py

.PHONY: test-flux
test-flux: $(BUILD)/jsl | need-test
	@if command -v flux > /dev/null; then \
		JSL=$(abspath $<) PYTHONPATH=$(abspath tests/e2e) flux start --test-size=4 \
			$(PYTHON) -m pytest -q -p no:cacheprovider tests/systems/test_on_flux.py < /dev/null; \
	else \
		echo 'test-flux: SKIPPED, and nothing was tested: `flux` is not on PATH'; \
	fi

# ---- Editors ----

EDITOR_TOOLS := build/editors/node_modules
EXTENSION := build/editors/vscode
NPM_INSTALL := npm install --cache build/editors/cache --ignore-scripts --no-package-lock --no-audit --no-fund
.PHONY: vsix test-editors need-editors
need-editors:
	@$(PACKAGES) install editors

$(EDITOR_TOOLS)/installed: | need-editors
	$(NPM_INSTALL) --prefix $(dir $(@D)) @vscode/vsce@3.6.0 vscode-tmgrammar-test@0.1.3 tm-grammars@1.32.22 \
		typescript@5.9.3 @types/vscode@1.82.0 @types/node@20.19.0
	@touch $@

vsix: build/jsl.vsix
build/jsl.vsix: $(wildcard grammar/editors/vscode/*) grammar/editors/jsl.tmLanguage.json $(EDITOR_TOOLS)/installed
	@$(RM) -r $(EXTENSION) && mkdir -p $(EXTENSION)
	cp $(filter grammar/%,$^) $(EXTENSION)
	$(NPM_INSTALL) --prefix $(EXTENSION)
	cd $(EXTENSION) && npm_config_cache=../cache ../node_modules/.bin/vsce package \
		--allow-missing-repository --skip-license --out $(abspath $@)

# Neovim comes from PATH if it is new enough, or else from conda-forge.
NEOVIM = $(if $(shell nvim --version 2> /dev/null | grep -E '^NVIM v(0\.(1[2-9]|[2-9][0-9])|[1-9])'),nvim,$(abspath build/nvim/bin/nvim))
test-editors: $(BUILD)/jsl build/jsl.vsix | need-test
	@command -v $(NEOVIM) > /dev/null || micromamba create -qy -p $(abspath build/nvim) -c conda-forge nvim=0.12 || \
		{ echo "Put Neovim 0.12 or later on PATH, or micromamba" >&2; exit 1; }
	$(EDITOR_TOOLS)/.bin/tsc --noEmit --allowJs --checkJs --strict --noUnusedLocals --skipLibCheck \
		--target es2022 --module node16 --types node --typeRoots $(EDITOR_TOOLS)/@types $(EXTENSION)/*.js
	JSL=$(abspath $<) NEOVIM=$(NEOVIM) $(PYTHON) -m pytest -q -p no:cacheprovider tests/editors

# ---- Benchmarks ----

$(BUILD)/tests/bench/churn: %: %.o $(call objects,$(FORMAT_SOURCES)) $(BUILD)/libjslmatch.a
	$(CC) $(PROJECT_CFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

.PHONY: bench test-speed speed-ceilings need-speed
need-speed:
	@$(PACKAGES) install speed

bench test-speed speed-ceilings: $(BUILD)/jsl $(BUILD)/libjslmatch.a $(BUILD)/tests/bench/churn | need-speed

bench:
	$(PYTHON) -B tests/bench/side_by_side.py $(BUILD) $(if $(INPUTS),--inputs '$(INPUTS)') $(if $(RACKS),--racks $(RACKS)) \
		$(if $(STREAMS),--streams $(STREAMS)) $(if $(RUNS),--runs $(RUNS)) $(if $(GROWN),--grown $(GROWN))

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

# ---- Fuzzing ----

fuzz: | need-fuzz
	$(MAKE) fuzz-run BUILD=build/libfuzzer CC=clang SANITIZE=1 CFLAGS='-O1 -g -fsanitize=fuzzer-no-link'

fuzz-run: $(FUZZERS:%=fuzz-run-%)

# New inputs go to the first folder named, so the seeds are only read. A finding stays in $(BUILD)/fuzz.
$(FUZZERS:%=fuzz-run-%): fuzz-run-%: $(BUILD)/fuzz/%
	@mkdir -p $<.corpus
	$< -max_total_time=$(FUZZ_SECONDS) -timeout=20 -entropic=0 -artifact_prefix=$<- \
		$(addprefix -dict=,$(wildcard fuzz/$*.dict)) $<.corpus $(wildcard fuzz/seeds/$*) \
		> $<.log 2>&1 || { tail -n 80 $<.log; exit 1; }
	@echo "fuzz/$*: $$(tail -n 1 $<.log)"

$(FUZZERS:%=$(BUILD)/fuzz/%): %: %.o $(CORE)
	$(CC) $(PROJECT_CFLAGS) $(CFLAGS) $(LDFLAGS) -fsanitize=fuzzer -o $@ $^ $(LIBS)

# ---- Style ----

lint: lint-format lint-scripts lint-layers lint-tidy

lint-format: | need-lint
	@clang-format --dry-run --Werror $(C_FILES)

lint-scripts: | need-lint
	shellcheck .ci/coverage .ci/run .ci/packages .ci/layers $(shell find compiler stdlib tests docs -name '*.sh')
	shellcheck .ci/install .ci/deb compiler/cli/completion/jsl.bash
	flake8 . tests/bench/lsp tests/bench/sweep tests/bench/slurm-import
	tsc --noEmit --allowJs --checkJs --strict --noUnusedLocals --target es2020 --lib es2020,dom $(PAGE_SCRIPTS)

# The limit on the library's code keeps it from growing. It holds for gcc's default build on x86-64.
DEFAULT_BUILD = $(and $(filter file,$(origin CFLAGS)),$(if $(SANITIZE)$(CPPFLAGS),,yes), \
	$(filter x86_64-%,$(shell $(CC) -dumpmachine)),$(shell $(CC) -v 2>&1 | grep '^gcc version'))
lint-layers: $(BUILD)/libjslmatch.a
	CC='$(CC)' sh .ci/layers $< $(if $(DEFAULT_BUILD),170000)

lint-tidy: $(patsubst %.c,$(BUILD)/%.tidy,$(filter %.c,$(C_FILES)))

# One stamp a file: only what changed, or includes what changed, is analysed again.
$(BUILD)/%.tidy: %.c .clang-tidy tests/.clang-tidy | need-lint need-test $(GENERATED)
	@mkdir -p $(@D)
	@echo clang-tidy $<
	@$(CC) $(LANGUAGE) -MM -MP -MT $@ -MF $@.d $<
	@clang-tidy --quiet $< -- $(LANGUAGE) -fno-caret-diagnostics
	@touch $@

format:
	clang-format -i $(C_FILES)

clean:
	$(RM) -r build

-include $(shell find $(addprefix $(BUILD)/,compiler runtime pic grammar tests fuzz docs) -name '*.d' 2>/dev/null)
