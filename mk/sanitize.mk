# `make test-sanitized` runs the tests on a build with ASan, UBSan and leak detection, except those
# marked `unsanitized`. Reports go to files, so that one from any process fails the goal, whatever
# became of its exit status and standard error.

SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all
# As shared libraries, the two would not agree on where their reports go.
SANITIZER_RUNTIMES := -static-libasan -static-libubsan
# Without -Werror, since the checks that they add mislead GCC's warnings.
SANITIZED = BUILD=$(BUILD)/sanitized TEST_PROGRAMS=$(TEST_PROGRAMS) WERROR= \
	CFLAGS='-O1 -g $(SANITIZERS)' LDFLAGS='$(SANITIZERS) $(SANITIZER_RUNTIMES)'

.PHONY: test-sanitized
test-sanitized: setup-build setup-test
	$(MAKE) $(SANITIZED) -j$$(nproc) test-build
	tests/without-reports $(MAKE) $(SANITIZED) ALSO_MARKED='and not unsanitized' test-all

# Its snippets call libc through the PLT, and a static ASan would take those functions' place.
$(BUILD)/tests/unit/function_plan_test: override LDFLAGS := $(filter-out -static-libasan,$(LDFLAGS))
