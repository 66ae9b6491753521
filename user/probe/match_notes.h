/* The sentences that tell the user what a match does not time, or times besides. */
#pragma once

#include "probe/function_search.h"
#include "probe/resolve.h"
#include "probe/site_operands.h"

void match_add_note(struct phase_match *match, const char *format, ...) PRINTF_LIKE(2);

void note_unreadable(struct phase_match *match, const char *title,
		     const struct operand_scope *scope, enum operand_use use);

/* On a function that is split, or that shares its code with functions of other names. */
void note_symbol(struct phase_match *match, struct binary *binary,
		 const struct name_pattern *pattern, const struct found_function *function);

/* On the first match of each name. `name` is the NAME that they all have, or NULL. */
void note_inlined_copies(struct phase_match *matches, size_t count, struct binary *binary,
			 const struct name_pattern *pattern, const char *name);

/* "a, b and 3 more": where matching functions are inlined, or NULL. The caller frees it. */
char *describe_inlined_copies(struct binary *binary, const struct name_pattern *pattern);
