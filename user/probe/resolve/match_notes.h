/* The sentences that tell the user what a match does not time, or times besides. */
#pragma once

#include "binary/inlined_copies.h"
#include "probe/resolve/function_search.h"
#include "probe/resolve/resolve.h"
#include "probe/resolve/site_operands.h"
#include "util/intern.h"

void match_add_note(struct phase_match *match, const char *format, ...) PRINTF_LIKE(2);

void note_unreadable(struct phase_match *match, const char *title,
		     const struct operand_scope *scope, enum operand_use use);

/* On a function that shares its code with functions of other names. */
void note_shared_code(struct phase_match *match, struct binary *binary,
		      const struct name_pattern *pattern, const struct found_function *function);

/* The functions that match a pattern and are inlined somewhere, with their callers. */
struct inlined_functions {
	const struct name_pattern *pattern;
	const struct found_functions *found;
	bool is_go;
	struct interner titles;
	VEC(struct interner) callers; /* By title. */
};

/* `found` is what the pattern matches in the binary. */
struct inlined_functions inlined_functions_find(struct binary *binary,
						const struct name_pattern *pattern,
						const struct found_functions *found,
						enum search_effort effort);
void inlined_functions_free(struct inlined_functions *inlined);

/*
 * "a, b and 3 more", the first time that it is asked about a title; or nullptr. The caller frees
 * it.
 */
char *inlined_functions_take_callers(struct inlined_functions *inlined, const char *title);
