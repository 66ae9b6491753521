/* The unwind rules for a range of addresses, as each source of them fills them in. */
#pragma once

#include "binary/eh_frame.h"
#include "unwind_rule.h"
#include "util/vec.h"

/* It holds until the next row starts. */
struct unwind_row {
	u64 start;
	struct unwind_rule rule;
};

struct unwind_rows {
	u64 from;
	u64 to;
	VEC(struct unwind_row) list;
};

/* Rows come in address order. What is out of range is cut, and equal neighbours become one. */
void unwind_rows_add(struct unwind_rows *rows, u64 start, struct unwind_rule rule);

void unwind_rows_add_fde(struct unwind_rows *rows, const struct fde *fde);

/*
 * Adds the Go function around an address, and sets `next` to its end. Outside of any, it returns
 * false and sets `next` to the start of the next one, or UINT64_MAX.
 */
bool unwind_rows_add_go(struct unwind_rows *rows, struct binary *binary, u64 address, u64 *next);

/* CFA = base + offset, or RULE_NONE if that is beyond what a rule holds. */
static inline struct unwind_rule unwind_rule_at_offset(enum rule_kind kind, enum reg base,
						       s64 offset)
{
	struct unwind_rule rule = { .kind = kind, .base = base, .offset = offset };

	return base != REG_NONE && rule.offset == offset ? rule : (struct unwind_rule){};
}

/* A slot this many bytes from the CFA, as a rule has it. */
static inline s8 unwind_rule_slot(s64 offset)
{
	const s64 word = sizeof(u64);

	return offset < 0 && offset >= INT8_MIN * word && offset % word == 0 ? offset / word : 0;
}
