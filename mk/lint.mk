# `make lint` checks every language in the tree. `make format` rewrites the C family.

CLANG_FORMAT ?= clang-format-22
CLANG_TIDY ?= clang-tidy-22

files = $(sort $(shell find bpf include vmlinux user tests -type f -name '$1'))
C_FAMILY = $(call files,*.[ch]) $(call files,*.cc)
SHELL_SCRIPTS = $(shell grep -rlIE '^#!.*\b(ba)?sh$$' .ci packaging tests) packaging/completion.bash
TYPED_PYTHON = $(wildcard tests/bench/*.py tests/vm/*.py)
TIDY_STAMPS = $(patsubst %,$(BUILD)/tidy/%.ok,$(call files,*.c) $(call files,*.cc))

.PHONY: lint format lint-format lint-tidy lint-python lint-shell
lint: lint-format lint-tidy lint-python lint-shell

format:
	$(CLANG_FORMAT) -i $(C_FAMILY)

lint-format:
	$(CLANG_FORMAT) --dry-run --Werror $(C_FAMILY)

lint-tidy: $(TIDY_STAMPS)

# Paths explored in each function. The default takes ten times as long.
ANALYZER_BUDGET := -Xclang -analyzer-config -Xclang max-nodes=15000
TIDY_FLAGS = $(USER_FLAGS)
$(BUILD)/tidy/bpf/%: TIDY_FLAGS = $(BPF_FLAGS)
$(BUILD)/tidy/%.cc.ok: TIDY_FLAGS = -std=gnu++23 $(WARNINGS)
$(BUILD)/tidy/%.ok: % .clang-tidy | $(SKELETON)
	@mkdir -p $(@D)
	@$(CLANG_TIDY) --quiet $< -- $(TIDY_FLAGS) $(ANALYZER_BUDGET) >$@.log 2>&1 || \
		{ cat $@.log; exit 1; }
	@touch $@

lint-python:
	$(PYTHON) -m flake8 --max-line-length 100 tests
	$(if $(TYPED_PYTHON),$(PYTHON) -m mypy --strict --cache-dir $(BUILD)/mypy $(TYPED_PYTHON))

lint-shell:
	shellcheck $(SHELL_SCRIPTS)
