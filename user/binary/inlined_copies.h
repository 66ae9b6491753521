/* Which functions DWARF shows as inlined into which others. */
#pragma once

#include "binary/binary.h"

enum search_effort {
	SEARCH_QUICKLY,	   /* Some tens of milliseconds: a target is waiting. */
	SEARCH_THOROUGHLY, /* About a second. */
};

/*
 * Visits each pair once. Names may be mangled. Of a file that is too large for the effort, only
 * the source file that holds `address` is searched.
 */
void inlined_copies_visit(struct binary *binary, enum search_effort effort, u64 address,
			  void (*visit)(void *context, const char *function, const char *caller),
			  void *context);
