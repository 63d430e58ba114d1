# The page of `jsl schedule --html`, in a browser.

.PHONY: test-page picture need-page
need-page: | need-test
	@$(PACKAGES) install page

test-page: $(BUILD)/jsl | need-page
	JSL=$(abspath $<) PYTHONPATH=tests/e2e $(PYTHON) -m pytest -q --tb=short -p no:cacheprovider tests/page

# The manual's picture of a schedule. With the clock fixed, one Chromium and its fonts give the same bytes each time.
picture: $(BUILD)/jsl | need-page
	$< schedule docs/examples/day.jsl --now 2037-01-05T08:00Z --html -o $(BUILD)/day.html
	$(PYTHON) tests/page/picture.py $(BUILD)/day.html docs/guide/schedule.png
