#include <setjmp.h>

#include "binary/binary.h"

#include <libiberty/demangle.h>

/* Back references let a short name stand for an exponentially long one. */
constexpr int MAX_DEMANGLED_BYTES = 16384;

struct output {
	char text[MAX_DEMANGLED_BYTES];
	size_t length;
	jmp_buf too_long;
};

typedef int demangler(const char *name, int options, demangle_callbackref emit, void *context);

static void append(const char *text, size_t length, void *context)
{
	struct output *output = context;

	/* The demanglers keep their state on the stack, so they can be abandoned. */
	if (length >= sizeof(output->text) - output->length)
		longjmp(output->too_long, 1);
	if (length)
		memcpy(output->text + output->length, text, length);
	output->length += length;
}

static char *run(demangler *demangle, const char *name, int options)
{
	struct output output;

	output.length = 0;
	if (setjmp(output.too_long))
		return nullptr;
	if (!demangle(name, options, append, &output))
		return nullptr;
	return xmemdup(output.text, output.length, output.length + 1);
}

char *symbol_demangle(const char *name, bool with_parameters)
{
	if (!symbol_is_mangled(name))
		return xstrdup(name);

	const char *stub_suffix = strchrnul(name, '@');
	scoped_free char *mangled = xstrndup(name, stub_suffix - name);
	int options = DMGL_ANSI | (with_parameters ? DMGL_PARAMS | DMGL_RET_DROP : 0);
	/* Rust's older names are valid C++ names too, but for their hash and escapes. */
	scoped_free char *plain = run(rust_demangle_callback, mangled, options);

	if (!plain)
		plain = run(cplus_demangle_v3_callback, mangled, options);
	return plain ? concat(plain, stub_suffix, nullptr) : xstrdup(name);
}
