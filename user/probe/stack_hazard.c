#include "probe/stack_hazard.h"

#include "probe/plan/x86_stack_switch.h"

#define IMPORTS "imports "

struct hazardous_import {
	const char *reason;
	bool in_signals;
};

static const struct hazardous_import hazardous_imports[] = {
	{ IMPORTS "__gxx_personality_v0" },
	{ IMPORTS "__cxa_throw" },
	{ IMPORTS "_Unwind_Resume" },
	{ IMPORTS "_Unwind_RaiseException" },
	{ IMPORTS "_Unwind_ForcedUnwind" },
	{ IMPORTS "pthread_exit" },
	{ IMPORTS "thrd_exit" },
	{ IMPORTS "makecontext" },
	{ IMPORTS "setcontext" },
	{ IMPORTS "swapcontext" },
	/* Profilers and allocators take backtraces wherever the program happens to be. */
	{ IMPORTS "backtrace", true },
	{ IMPORTS "_Unwind_Backtrace", true },
	{ IMPORTS "unw_backtrace", true },
	{ IMPORTS "_ULx86_64_step", true },
	{ IMPORTS "mcount", true },
	{ IMPORTS "__fentry__", true },
	{ IMPORTS "pthread_cancel", true },
	/* The kernel drops pending returns when it sees a trampoline set on a higher stack. */
	{ IMPORTS "sigaltstack", true },
};

static const char *hazardous_import(struct binary *binary, bool in_signals)
{
	for (size_t i = 0; i < ARRAY_SIZE(hazardous_imports); i++) {
		const struct hazardous_import *import = &hazardous_imports[i];

		if ((import->in_signals || !in_signals) &&
		    binary_imports(binary, import->reason + strlen(IMPORTS)))
			return import->reason;
	}
	return nullptr;
}

/* It has all of these means, but uses them only for a file that imports them. */
static bool is_c_library(struct binary *binary)
{
	static const char *const prefixes[] = { "libc.so", "libc.musl-", "libpthread.so",
						"ld-linux-", "ld-musl-" };
	const char *name = binary_soname(binary) ?: lbasename(binary_path(binary));

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if (text_starts(name, prefixes[i]))
			return true;
	}
	return false;
}

const char *stack_hazard(struct binary *binary)
{
	if (is_c_library(binary))
		return nullptr;
	if (binary_is_go(binary))
		return "is a Go program";

	const char *reason = hazardous_import(binary, false);

	if (reason)
		return reason;
	if (binary_section(binary, ".gcc_except_table").size)
		return "has exception handlers";

	struct region code;

	for (size_t i = 0; (code = binary_code(binary, i)).size; i++) {
		if (stack_switch_find(binary, code))
			return "unwinds or switches stacks";
	}
	return nullptr;
}

bool stack_hazard_in_signals(struct binary *binary)
{
	/* With these, the C library calls back from functions that otherwise never do. */
	static const char *const installers[] = { "fopencookie",   "register_printf_specifier",
						  "sigaction",	   "signal",
						  "__sysv_signal", "sigset" };

	/* A file that needs no library shows nothing in its imports. */
	if (binary_is_go(binary) || !binary_needed(binary, 0) || hazardous_import(binary, true))
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(installers); i++) {
		if (binary_imports(binary, installers[i]))
			return true;
	}
	return false;
}
