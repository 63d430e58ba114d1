# The page of `jsl schedule --html`, in a browser.

.PHONY: test-page need-page
need-page: | need-test
	@$(PACKAGES) install page

test-page: $(BUILD)/jsl | need-page
	JSL=$(abspath $<) PYTHONPATH=tests/e2e $(PYTHON) -m pytest -q --tb=short -p no:cacheprovider tests/page
