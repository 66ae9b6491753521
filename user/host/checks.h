/* Finds out what this host lets us do, by trying it. */
#pragma once

#include "util/error.h"

enum host_verdict {
	HOST_OK,
	HOST_LIMITED, /* Something is slower or missing, but timing and sampling work. */
	HOST_BROKEN,
	HOST_UNTRIED, /* It depends on something that is broken. */
};

struct host_finding {
	const char *subject;
	enum host_verdict verdict;
	const char *text; /* What works, or else what is wrong and its remedy. */
};

void host_examine(void (*found)(void *context, const struct host_finding *finding), void *context);
