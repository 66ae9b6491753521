# `make bench` runs every benchmark in tests/bench. `make bench BENCH="calls startup"` runs some.

BENCH ?= $(filter-out common,$(basename $(notdir $(sort $(wildcard tests/bench/*.py)))))

BENCH_TOOLS := $(addprefix $(BUILD)/tests/bench/,empty.bpf.o empty_probes many_samples site_shares)

.PHONY: bench
bench: setup-build setup-test setup-bench
	$(MAKE) -j$$(nproc) all $(BENCH_TOOLS)
	@status=0; for name in $(BENCH); do \
		$(TEST_ENV) $(PYTHON) tests/bench/$$name.py || status=1; \
	done; exit $$status

$(BUILD)/tests/bench/%.bpf.o: tests/bench/%.bpf.c
	@mkdir -p $(@D)
	$(CLANG) $(BPF_FLAGS) -c $< -o $@

$(BUILD)/tests/bench/%: tests/bench/%.c $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(USER_FLAGS) $(CFLAGS) $(LDFLAGS) $< $(LIBRARY) $(LIBS) -o $@
