/*
 * Arrays with a hash index. Items stay in the order in which events first named them, which is
 * the same in a live run and in its replay, as the order of a hash table is not.
 */
#pragma once

#include "util/table.h"
#include "util/vec.h"

#define INDEX(key_type) TABLE(key_type, u32)

/* The key's item. A new one is appended as zeroes, which moves the others. */
#define index_put(index, vec, key)                       \
	({                                               \
		u32 *place_ = table_put((index), (key)); \
		*place_ = *place_ ?: (vec)->count + 1;   \
		vec_at((vec), *place_ - 1);              \
	})

/* The key's item, or nullptr. */
#define index_find(index, vec, key)                             \
	({                                                      \
		const u32 *place_ = table_find((index), (key)); \
		place_ ? &(vec)->items[*place_ - 1] : nullptr;  \
	})

/* vec_sort() with a third argument for `compare`. An index of the array is of no use afterwards. */
#define vec_sort_with(vec, compare, context)                                                  \
	do {                                                                                  \
		if ((vec)->count > 1)                                                         \
			qsort_r((vec)->items, (vec)->count, sizeof(*(vec)->items), (compare), \
				(void *)(context));                                           \
	} while (0)
