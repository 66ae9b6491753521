/* An operand as the user writes it, such as `*(arg1+8):u16`. */
#pragma once

#include "util/error.h"

#include "site.h"

constexpr int OPERAND_MAX_ARGUMENT = 31;

enum operand_source {
	SOURCE_NONE,
	SOURCE_ARGUMENT,
	SOURCE_RESULT,
};

struct operand_spec {
	enum operand_source source;
	u8 argument;
	bool at_end; /* It was written with "end.". */
	/* As in struct operand, starting from the source's value. A size of 0 is left to us. */
	u8 loads;
	u8 size;
	bool is_signed;
	s64 offset[OPERAND_MAX_LOADS + 1];
};

/* Reads an operand at `*at`, and moves past it. */
bool operand_spec_take(const char **at, struct operand_spec *spec, struct error *err);

/*
 * The operand that reads `spec`, given where its source is. That has a size only if its type is
 * known. `fallback` gives the type where neither does. False if it takes too many loads.
 */
bool operand_spec_apply(const struct operand_spec *spec, const struct operand *source,
			const struct operand *fallback, struct operand *operand);
