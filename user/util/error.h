/* A failure, described where it happens. Only the CLI prints it, as one line. */
#pragma once

#include "util/base.h"

struct error {
	int cause; /* Positive errno, or 0 where `what` says it all. */
	char what[512];
	char remedy[512];
};

/* Both return false, so that a failing function can end in `return error_set(...)`. */
bool error_set(struct error *err, int cause, const char *format, ...) PRINTF_LIKE(3);
bool error_advise(struct error *err, const char *format, ...) PRINTF_LIKE(2);

/* "what: cause; remedy". The caller frees it. */
char *error_line(const struct error *err);
