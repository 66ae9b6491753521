# Refuses old compilers before they fail on a flag or a keyword.

# $(call require,COMPILER,CONDITION ON ITS MACROS,REMEDY)
require = printf '\043if !($2)\n\043error\n\043endif\n' | $1 -E -x c - >/dev/null 2>&1 || \
	{ echo "$1 is missing or too old: $3" >&2; exit 1; }

.PHONY: check-compilers
check-compilers:
	@$(call require,$(CC),__GNUC__ >= 16 || __clang_major__ >= 22,set CC to GCC 16 or later)
	@$(call require,$(CLANG),__clang_major__ >= 22,run 'make setup-build' or set CLANG to clang 22)
