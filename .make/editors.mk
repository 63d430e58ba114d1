# The VS Code extension, and the tests of the editors.

EDITOR_TOOLS := build/editors/node_modules
EXTENSION := build/editors/vscode
NPM_INSTALL := npm install --cache build/editors/cache --ignore-scripts --no-package-lock --no-audit --no-fund
.PHONY: vsix test-editors need-editors need-neovim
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

# The tests read VS Code's page, whose markup changes with its version.
CODE_SERVER := $(abspath build/code-server/bin/code-server)
$(CODE_SERVER):
	micromamba create -qy -p $(abspath build/code-server) -c conda-forge code-server=4.114 || \
		{ echo "The tests of VS Code need micromamba on PATH, to install code-server" >&2; exit 1; }

# Neovim comes from PATH if it is new enough, or else from conda-forge.
NEOVIM = $(if $(shell nvim --version 2> /dev/null | grep -E '^NVIM v(0\.(1[2-9]|[2-9][0-9])|[1-9])'),nvim,$(abspath build/nvim/bin/nvim))
need-neovim:
	@command -v $(NEOVIM) > /dev/null || micromamba create -qy -p $(abspath build/nvim) -c conda-forge nvim=0.12 || \
		{ echo "Put Neovim 0.12 or later on PATH, or micromamba" >&2; exit 1; }

test-editors: $(BUILD)/jsl build/jsl.vsix $(CODE_SERVER) | need-page need-neovim
	$(EDITOR_TOOLS)/.bin/tsc --noEmit --allowJs --checkJs --strict --noUnusedLocals --skipLibCheck \
		--target es2022 --module node16 --types node --typeRoots $(EDITOR_TOOLS)/@types $(EXTENSION)/*.js
	JSL=$(abspath $<) NEOVIM=$(NEOVIM) CODE_SERVER=$(CODE_SERVER) PYTHONPATH=tests/page \
		$(PYTHON) -m pytest -q -p no:cacheprovider tests/editors
