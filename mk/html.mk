# The HTML report's page is put together from ordinary files, and built into the binary.

CHART_JS ?= /usr/share/javascript/chart.js/chart.min.js
HTML_ASSETS := user/output/html/assets
HTML_SCRIPTS := $(sort $(wildcard $(HTML_ASSETS)/*.js))
HTML_PAGE := $(BUILD)/html/report.html

$(BUILD)/html/report.js: $(HTML_SCRIPTS)
	@mkdir -p $(@D)
	cat $^ > $@

$(HTML_PAGE): $(HTML_ASSETS)/page.html $(HTML_ASSETS)/report.css $(CHART_JS) $(BUILD)/html/report.js
	sed -e '/@STYLE@/{r $(word 2,$^)' -e 'd}' -e '/@CHARTS@/{r $(word 3,$^)' -e 'd}' \
		-e '/@SCRIPT@/{r $(word 4,$^)' -e 'd}' $< > $@

$(CHART_JS):
	@echo "$@ is missing: run 'make setup-build', or set CHART_JS to Chart.js 3" >&2; exit 1

$(BUILD)/user/output/html/page.o $(BUILD)/tidy/user/output/html/page.c.ok: $(HTML_PAGE)
USER_FLAGS += --embed-dir=$(BUILD)

.PHONY: lint-javascript
lint: lint-javascript

lint-javascript: node_modules/.package-lock.json
	node_modules/.bin/eslint --max-warnings 0 $(HTML_SCRIPTS)

node_modules/.package-lock.json: package-lock.json
	npm ci --no-audit --no-fund --ignore-scripts
