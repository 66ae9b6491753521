# `make test-sanitized` runs the tests on a build with ASan, UBSan and leak detection, except those
# marked `unsanitized`. Reports go to files, so that one from any process fails the goal, whatever
# became of its exit status and standard error.

SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all
# As shared libraries, the two would not agree on where their reports go.
SANITIZED = BUILD=$(BUILD)/sanitized CFLAGS='-O1 -g $(SANITIZERS)' \
	LDFLAGS='$(SANITIZERS) -static-libasan -static-libubsan' \
	TEST_PROGRAMS=$(TEST_PROGRAMS)

.PHONY: test-sanitized
test-sanitized: setup-build setup-test
	$(MAKE) $(SANITIZED) -j$$(nproc) test-build
	tests/without-reports $(MAKE) $(SANITIZED) test-unit test-e2e \
		PYTEST_FLAGS='-m "not unsanitized" $(PYTEST_FLAGS)'

# Its snippets call libc through the PLT, and a static ASan would take those functions' place.
$(BUILD)/tests/unit/function_plan_test: override LDFLAGS := $(filter-out -static-libasan,$(LDFLAGS))
