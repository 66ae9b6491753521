/*
 * Puts the items of a tree in the order in which they print: each followed by its children.
 * Every item must begin with a struct outline, and come after its parent.
 */
#pragma once

#include "util/base.h"

struct outline {
	u32 parent; /* Its position plus one, or 0 at the top. */
	u32 depth;  /* Set by outline_sort(). */
};

/* Siblings are ordered by `compare`, and keep their order where that is nullptr or finds a tie. */
void outline_sort(void *items, size_t count, size_t item_size,
		  int (*compare)(const void *a, const void *b, void *context), const void *context);

#define outline_sort_vec(vec, compare, context) \
	outline_sort((vec)->items, (vec)->count, sizeof(*(vec)->items), (compare), (context))
