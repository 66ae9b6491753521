# Unit tests are cmocka programs. End-to-end tests are pytest files that run the real binary,
# and compile the programs that they trace as they need them.

PYTHON ?= /usr/bin/python3
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*_test.c))
TEST_PROGRAMS ?= $(BUILD)/tests/programs
TEST_ENV = PHASETRACE_BUILD=$(abspath $(BUILD)) PHASETRACE_PROGRAMS=$(abspath $(TEST_PROGRAMS))

E2E = $(TEST_ENV) $(PYTHON) -m pytest tests/e2e

.PHONY: test test-build test-all test-unit test-e2e
test: setup-build setup-test
	$(MAKE) -j$$(nproc) test-build
	$(MAKE) test-all

# Tests that measure time need the machine to themselves. The others mostly wait for the kernel.
test-all: all test-unit
	$(E2E) -m 'untimed $(ALSO_MARKED)' --numprocesses=3 --dist=loadfile $(PYTEST_FLAGS)
	$(E2E) -m 'not untimed $(ALSO_MARKED)' $(PYTEST_FLAGS)

test-build: all $(UNIT_TESTS)

test-unit: $(UNIT_TESTS)
	@set -e; for test in $^; do $(TEST_ENV) $$test; done

test-e2e: all
	$(E2E) $(PYTEST_FLAGS)

$(BUILD)/tests/unit/%: tests/unit/%.c $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(USER_FLAGS) $(CFLAGS) $(LDFLAGS) -MMD -MP $< $(LIBRARY) $(LIBS) -lcmocka -o $@

-include $(UNIT_TESTS:=.d)
