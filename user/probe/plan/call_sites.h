/* The direct calls of a function, and the straight line of code after each. */
#pragma once

#include "probe/plan/placement.h"

struct call_site {
	struct instruction call;
	/* Only this call leads to them, and all but the last may be skipped. At least one. */
	struct instruction line[MAX_SKIPPED];
	size_t line_length;
};

struct call_sites {
	struct call_site *items;
	size_t count;
	size_t capacity;
};

/* Lists calls that can be probed on both sides. */
void call_sites_find_some(const struct placement *placement, struct call_sites *sites,
			  size_t wanted);
/* False unless those are the only ways into the function. */
bool call_sites_find_all(const struct placement *placement, struct call_sites *sites);
