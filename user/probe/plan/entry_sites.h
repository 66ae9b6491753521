/* The places where a span may begin: the straight line of code at a function's start. */
#pragma once

#include "probe/plan/placement.h"

struct entry_site {
	u32 node;
	struct site site;
	bool at_return_address; /* sp points at it, so the trampoline can be set here. */
};

struct entry_sites {
	struct entry_site *items;
	size_t count;
	size_t capacity;
};

/* Lists those worth comparing, earliest first. Any one of them sees each call once. */
void entry_sites_find(const struct placement *placement, struct entry_sites *sites);
