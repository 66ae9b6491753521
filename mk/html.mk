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

$(BUILD)/user/output/html/page.o: $(HTML_PAGE)
$(BUILD)/user/output/html/page.o: private USER_FLAGS += -Wa,-I$(dir $(HTML_PAGE))

.PHONY: lint-javascript
lint: lint-javascript

# Only Debian's own build of Node.js looks for modules there by itself.
lint-javascript:
	NODE_PATH=/usr/share/nodejs eslint --max-warnings 0 $(HTML_SCRIPTS)
