# The tree-sitter grammar, laid out in build/tree-sitter as each editor takes it, and its tests.

TS_SOURCE := grammar/editors/tree-sitter
TS := build/tree-sitter
TS_TOOLS := $(abspath build/tree-sitter-tools)
TS_QUERIES := highlights.scm injections.scm
TS_C := $(TS)/src/parser.c $(TS)/src/scanner.c
# A new file each time, since a running editor may have the old parser mapped.
TS_COPY = mkdir -p $(@D) && $(RM) $@ && cp $< $@
.PHONY: tree-sitter zed-extension test-tree-sitter lint-tree-sitter

# The generator comes from PATH if it is new enough, or else from conda-forge.
TREE_SITTER = $(if $(shell tree-sitter --version 2> /dev/null | grep -E ' (0\.(2[6-9]|[3-9][0-9])|[1-9])'),tree-sitter,$(TS_TOOLS)/cli/bin/tree-sitter)
GET_TREE_SITTER = command -v $(TREE_SITTER) > /dev/null || \
	micromamba create -qy -p $(TS_TOOLS)/cli -c conda-forge tree-sitter-cli=0.26 || \
	{ echo "Put tree-sitter 0.26 or later on PATH, or micromamba" >&2; exit 1; }

# More editors load version 14 of the interface than the newest.
$(TS)/src/parser.c: $(TS_SOURCE)/grammar.js
	@$(GET_TREE_SITTER)
	$(TREE_SITTER) generate --abi 14 --js-runtime native --output $(@D) $<

$(TS)/jsl.so: $(TS_C)
	$(CC) -std=c11 -O2 -fPIC -shared -I$(TS)/src $(LDFLAGS) -o $@ $^

$(TS)/src/scanner.c: $(TS_SOURCE)/scanner.c
	$(TS_COPY)

# ---- For each editor ----

tree-sitter: $(TS)/nvim/parser/jsl.so $(TS)/nvim/ftplugin/jsl.lua $(TS_QUERIES:%=$(TS)/nvim/queries/jsl/%) \
	$(TS)/helix/grammars/jsl.so $(addprefix $(TS)/helix/queries/jsl/,$(TS_QUERIES) indents.scm)

$(TS)/nvim/parser/jsl.so $(TS)/helix/grammars/jsl.so: $(TS)/jsl.so
	$(TS_COPY)

$(TS)/nvim/ftplugin/%: $(TS_SOURCE)/nvim/%
	$(TS_COPY)

$(TS)/nvim/queries/jsl/%: $(TS_SOURCE)/queries/%
	$(TS_COPY)

# $(call editor_files,EDITOR,FOLDER) fills the folder with the editor's own files, and the queries in its names.
define editor_files
$(TS)/$(1)/$(2)/%: $(TS_SOURCE)/$(1)/%
	$$(TS_COPY)

$(TS)/$(1)/$(2)/%: $(TS_SOURCE)/queries/% $(TS_SOURCE)/$(1)/captures.sed
	@mkdir -p $$(@D)
	sed -f $(TS_SOURCE)/$(1)/captures.sed $$< > $$@
endef
$(eval $(call editor_files,helix,queries/jsl))
$(eval $(call editor_files,zed,languages/jsl))

zed-extension: $(TS)/zed/extension.toml \
	$(addprefix $(TS)/zed/languages/jsl/,$(TS_QUERIES) brackets.scm indents.scm outline.scm config.toml)

# Zed compiles a grammar itself, and takes it only from a commit.
ZED_GRAMMAR := $(abspath $(TS))/zed-grammar
ZED_GIT := git --git-dir=$(ZED_GRAMMAR)/.git --work-tree=$(ZED_GRAMMAR)
$(TS)/zed/extension.toml: $(TS_SOURCE)/zed/extension.toml.in $(TS_C)
	@$(RM) -r $(ZED_GRAMMAR) && mkdir -p $(@D) $(ZED_GRAMMAR)
	cp -r $(TS)/src $(ZED_GRAMMAR)
	$(ZED_GIT) init -q && $(ZED_GIT) add -f $(ZED_GRAMMAR)/src
	$(ZED_GIT) -c user.name=jsl -c user.email= -c commit.gpgsign=false commit -qm 'Generate the parser'
	sed "s|@VERSION@|$(VERSION)|; s|@REPOSITORY@|$(ZED_GRAMMAR)|; s|@REVISION@|$$($(ZED_GIT) rev-parse HEAD)|" $< > $@

# ---- Tests ----

$(BUILD)/bison-spans: $(BUILD)/tests/tree-sitter/bison_spans.o $(CORE)
	$(CC) $(PROJECT_CFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

# Only npm's package of the generator has the types of what grammar.js calls.
TS_TYPES := $(TS_TOOLS)/node_modules/tree-sitter-cli/dsl.d.ts
$(TS_TYPES): | need-editors
	$(NPM_INSTALL) --prefix $(TS_TOOLS) tree-sitter-cli@0.26.7

TS_WARNINGS := -std=c11 $(WARNINGS) -Werror -isystem $(TS)/src
lint-tree-sitter: $(TS)/src/parser.c $(TS_TYPES) | need-lint
	tsc --noEmit --allowJs --checkJs --strict --noUnusedLocals --target es2020 --lib es2020 \
		$(TS_TYPES) $(TS_SOURCE)/grammar.js
	$(CC) $(TS_WARNINGS) -O2 -c -o /dev/null $(TS_SOURCE)/scanner.c
	clang-tidy --quiet $(TS_SOURCE)/scanner.c -- $(TS_WARNINGS) -fno-caret-diagnostics

# Helix also lends Neovim its parsers for bash and Python.
test-tree-sitter: tree-sitter zed-extension lint-tree-sitter $(BUILD)/jsl $(BUILD)/bison-spans | need-test need-neovim
	@$(GET_TREE_SITTER)
	@test -x $(TS_TOOLS)/helix/bin/hx || micromamba create -qy -p $(TS_TOOLS)/helix -c conda-forge helix=25.07 tmux
	JSL=$(abspath $(BUILD)/jsl) NEOVIM=$(NEOVIM) TREE_SITTER=$(TREE_SITTER) HELIX_PREFIX=$(TS_TOOLS)/helix \
		PYTHONPATH=tests/editors $(PYTHON) -m pytest -q -p no:cacheprovider tests/tree-sitter
