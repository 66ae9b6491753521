#include "probe/plan/callees.h"

/* A star stands for the rest of a name. */
static bool matches(const char *pattern, const char *name)
{
	while (*pattern && *pattern == *name) {
		pattern++;
		name++;
	}
	return *pattern == '*' || *pattern == *name;
}

static bool matches_any(const char *const *patterns, size_t count, const char *name)
{
	for (size_t i = 0; *name && i < count; i++) {
		if (matches(patterns[i], name))
			return true;
	}
	return false;
}

static u64 slot_of(const struct instruction *instruction)
{
	return instruction->memory.base == REG_IP ? instruction->memory.displacement : 0;
}

u64 callee_stub_slot(struct binary *binary, u64 address)
{
	struct instruction first;

	instruction_decode(binary, address, &first);
	/* With indirect branch tracking, a stub begins with endbr64, which does nothing. */
	if (first.flow == FLOW_NEXT && !first.writes && !first.memory.stores && !first.slow)
		instruction_decode(binary, instruction_end(&first), &first);
	return first.flow == FLOW_INDIRECT_JUMP ? slot_of(&first) : 0;
}

const char *callee_name(struct binary *binary, const struct instruction *instruction)
{
	u64 target = instruction->target;
	const struct symbol *symbol = target ? binary_function_at(binary, target) : NULL;

	if (symbol && symbol->kind != SYMBOL_STUB)
		return symbol->address == target ? symbol->name : "";

	u64 slot = target ? callee_stub_slot(binary, target) : slot_of(instruction);

	return (slot ? binary_slot_symbol(binary, slot) : NULL) ?: "";
}

bool callee_grows_stack(const char *name)
{
	return text_starts(name, "runtime.morestack");
}

bool callee_never_returns(const char *name)
{
	static const char *const names[] = {
		"_Exit",
		"_Unwind_Resume",
		"__assert_fail",
		"__chk_fail",
		"__cxa_bad_cast",
		"__cxa_bad_typeid",
		"__cxa_call_unexpected",
		"__cxa_rethrow",
		"__cxa_throw",
		"__cxa_throw_bad_array_new_length",
		"__fortify_fail",
		"__libc_fatal",
		"__longjmp_chk",
		"__stack_chk_fail*",
		"_ZSt9terminatev",
		"_exit",
		"_longjmp",
		"abort",
		"exit",
		"longjmp",
		"pthread_exit",
		"runtime.gopanic",
		"runtime.panicBounds",
		"runtime.panicIndex*",
		"runtime.panicSlice*",
		"runtime.panicdivide",
		"runtime.panicdottype*",
		"runtime.panicshift",
		"runtime.panicwrap",
		"runtime.throw",
		"siglongjmp",
	};

	return matches_any(names, ARRAY_SIZE(names), name) || callee_grows_stack(name) ||
	       (text_starts(name, "_ZSt") && strstr(name, "__throw_"));
}

bool callee_needs_return_address(const char *name)
{
	static const char *const names[] = {
		"_Unwind_*", "__libc_dlopen_mode", "__sigsetjmp", "__vfork",   "_setjmp",
		"backtrace", "dl_iterate_phdr",	   "dlmopen",	  "dlopen",    "dlsym",
		"dlvsym",    "getcontext",	   "setjmp",	  "sigsetjmp", "swapcontext",
		"vfork",
	};

	return matches_any(names, ARRAY_SIZE(names), name);
}

bool callee_is_self_contained(const char *name)
{
	static const char *const names[] = {
		/* Memory. operator new is missing because it throws. */
		"_ZdaPv*",
		"_ZdlPv*",
		"calloc",
		"free",
		"malloc",
		"realloc",
		/* Bytes and strings */
		"__memcpy_chk",
		"__memmove_chk",
		"__memset_chk",
		"bcmp",
		"memchr",
		"memcmp",
		"memcpy",
		"memmove",
		"mempcpy",
		"memrchr",
		"memset",
		"stpcpy",
		"strcasecmp",
		"strcat",
		"strchr",
		"strcmp",
		"strcpy",
		"strcspn",
		"strdup",
		"strlen",
		"strncasecmp",
		"strncmp",
		"strncpy",
		"strnlen",
		"strpbrk",
		"strrchr",
		"strspn",
		"strstr",
		"strtod",
		"strtol",
		"strtoll",
		"strtoul",
		"strtoull",
		"tolower",
		"toupper",
		"wcslen",
		"wmemchr",
		"wmemcmp",
		"wmemcpy",
		"wmemmove",
		"wmemset",
		/* Numbers */
		"atan2",
		"ceil",
		"cos",
		"exp",
		"floor",
		"fmod",
		"log",
		"log10",
		"log2",
		"pow",
		"round",
		"sin",
		"sincos",
		"sqrt",
		"tan",
		/* Threads and time. None of these is a cancellation point. */
		"__ctype_b_loc",
		"__ctype_tolower_loc",
		"__ctype_toupper_loc",
		"__errno_location",
		"__tls_get_addr",
		"clock_gettime",
		"gettimeofday",
		"pthread_getspecific",
		"pthread_mutex_lock",
		"pthread_mutex_trylock",
		"pthread_mutex_unlock",
		"pthread_self",
		/* These end the process. */
		"__assert_fail",
		"__stack_chk_fail",
		"abort",
	};

	return matches_any(names, ARRAY_SIZE(names), name);
}
