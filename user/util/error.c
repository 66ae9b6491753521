#include "util/error.h"

#include <stdarg.h>

bool error_set(struct error *err, int cause, const char *format, ...)
{
	va_list arguments;

	err->cause = cause;
	err->remedy[0] = '\0';
	va_start(arguments, format);
	vsnprintf(err->what, sizeof(err->what), format, arguments);
	va_end(arguments);
	return false;
}

bool error_advise(struct error *err, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(err->remedy, sizeof(err->remedy), format, arguments);
	va_end(arguments);
	return false;
}

char *error_line(const struct error *err)
{
	return xasprintf("%s%s%s%s%s", err->what, err->cause ? ": " : "",
			 err->cause ? strerror(err->cause) : "", err->remedy[0] ? "; " : "",
			 err->remedy);
}
