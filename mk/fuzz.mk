# `make fuzz` runs each tests/fuzz/NAME_fuzz.c under libFuzzer, ASan and UBSan for FUZZ_SECONDS,
# and `make fuzz-NAME` runs one. A harness may have a dictionary, NAME.dict, and sources of seeds,
# NAME_seed.*. What it finds stays in $(BUILD)/fuzz/corpus/NAME, and what crashes it beside that.

FUZZ_SECONDS ?= 30
FUZZ_BUILD := $(BUILD)/fuzz
FUZZ_FLAGS := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
FUZZ_NAMES := $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c))
FUZZ_SEEDS = $(patsubst tests/fuzz/%,$(FUZZ_BUILD)/seeds/%,$(wildcard tests/fuzz/$1_seed.*))

.PHONY: fuzz fuzz-library $(FUZZ_NAMES:%=fuzz-%)
fuzz: $(FUZZ_NAMES:%=fuzz-%)

fuzz-library: setup-build setup-fuzz
	$(MAKE) BUILD=$(FUZZ_BUILD) CC=$(CLANG) CFLAGS='$(FUZZ_FLAGS) -fsanitize=fuzzer-no-link' \
		$(FUZZ_BUILD)/libphasetrace.a

$(FUZZ_BUILD)/%_fuzz: tests/fuzz/%_fuzz.c fuzz-library
	$(CLANG) $(USER_FLAGS) $(FUZZ_FLAGS) -fsanitize=fuzzer $< $(FUZZ_BUILD)/libphasetrace.a \
		$(LIBS) -o $@

# Each source makes a directory of seeds. Programs are small and without padding, so that most
# mutations land in a table.
$(FUZZ_BUILD)/seeds/%.c: tests/fuzz/%.c
	@mkdir -p $@
	$(CC) -O2 -g -shared -fPIC -nostartfiles -Wl,--build-id,-z,noseparate-code,-z,norelro \
		$< -o $@/library

$(FUZZ_BUILD)/seeds/%.go: tests/fuzz/%.go
	@mkdir -p $@
	go tool compile -p runtime -pack -o $@.runtime $<
	echo 'package main' | go tool compile -p main -pack -o $@.main /dev/stdin
	echo 'packagefile runtime=$@.runtime' | \
		go tool link -importcfg /dev/stdin -E runtime.start -R 16 -s -o $@/program $@.main

$(FUZZ_BUILD)/seeds/%.py: tests/fuzz/%.py
	@mkdir -p $@
	PYTHONPATH=tests/e2e $(PYTHON) $< $@

$(foreach name,$(FUZZ_NAMES),$(eval fuzz-$(name): $(call FUZZ_SEEDS,$(name))))

$(FUZZ_NAMES:%=fuzz-%): fuzz-%: $(FUZZ_BUILD)/%_fuzz
	@mkdir -p $(FUZZ_BUILD)/corpus/$*
	$< -max_total_time=$(FUZZ_SECONDS) -timeout=10 -verbosity=0 -print_funcs=0 \
		-print_final_stats=1 -artifact_prefix=$(FUZZ_BUILD)/corpus/$*- \
		$(addprefix -dict=,$(wildcard tests/fuzz/$*.dict)) \
		$(FUZZ_BUILD)/corpus/$* $(call FUZZ_SEEDS,$*)
