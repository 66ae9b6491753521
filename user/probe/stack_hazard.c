#include "probe/stack_hazard.h"

static const struct {
	const char *name;
	const char *reason;
} hazardous_imports[] = {
	{ "_Unwind_Resume", "imports _Unwind_Resume" },
	{ "__cxa_throw", "imports __cxa_throw" },
	{ "backtrace", "imports backtrace" },
	{ "pthread_cancel", "imports pthread_cancel" },
	{ "pthread_exit", "imports pthread_exit" },
	{ "swapcontext", "imports swapcontext" },
};

const char *stack_hazard(struct binary *binary)
{
	if (binary_is_go(binary))
		return "is a Go program";
	for (size_t i = 0; i < ARRAY_SIZE(hazardous_imports); i++)
		if (binary_imports(binary, hazardous_imports[i].name))
			return hazardous_imports[i].reason;
	return NULL;
}
