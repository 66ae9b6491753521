# Unit tests are cmocka programs. End-to-end tests are pytest files that run the real binary,
# and compile the programs that they trace as they need them.

PYTHON ?= /usr/bin/python3
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*_test.c))
TEST_PROGRAMS ?= $(BUILD)/tests/programs
TEST_ENV = PHASETRACE_BUILD=$(abspath $(BUILD)) PHASETRACE_PROGRAMS=$(abspath $(TEST_PROGRAMS))

.PHONY: test test-build test-unit test-e2e
test: setup-build setup-test
	$(MAKE) -j$$(nproc) test-build
	$(MAKE) test-unit
	$(MAKE) test-e2e

test-build: all $(UNIT_TESTS)

test-unit: $(UNIT_TESTS)
	@set -e; for test in $^; do $(TEST_ENV) $$test; done

test-e2e: all
	$(TEST_ENV) $(PYTHON) -m pytest tests/e2e $(PYTEST_FLAGS)

$(BUILD)/tests/unit/%: tests/unit/%.c $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(USER_FLAGS) $(CFLAGS) $(LDFLAGS) -MMD -MP $< $(LIBRARY) $(LIBS) -lcmocka -o $@

-include $(UNIT_TESTS:=.d)
