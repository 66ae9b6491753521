/* A growable array. All zeroes is an empty one. Growing moves the items. */
#pragma once

#include "util/base.h"

#define VEC(type)                \
	struct {                 \
		type *items;     \
		size_t count;    \
		size_t capacity; \
	}

/* Returns `items`, grown to hold `needed`. */
static inline void *vec_grown(void *items, size_t *capacity, size_t needed, size_t item_size)
{
	if (needed <= *capacity && items)
		return items;
	*capacity = MAX(needed, MAX(*capacity * 2, 4));
	return xrealloc(items, *capacity * item_size);
}

#define vec_reserve(vec, needed) \
	((vec)->items = vec_grown((vec)->items, &(vec)->capacity, (needed), sizeof(*(vec)->items)))

/* Appends `added` zeroed items and returns the first. */
#define vec_extend(vec, added)                                                \
	({                                                                    \
		size_t first_ = (vec)->count, added_ = (added);               \
		vec_reserve((vec), first_ + added_);                          \
		(vec)->count += added_;                                       \
		(typeof((vec)->items))memset((vec)->items + first_, 0,        \
					     added_ * sizeof(*(vec)->items)); \
	})

#define vec_push(vec, ...)                                   \
	do {                                                 \
		typeof(*(vec)->items) pushed_ = __VA_ARGS__; \
		vec_reserve((vec), (vec)->count + 1);        \
		(vec)->items[(vec)->count++] = pushed_;      \
	} while (0)

/* The item at `index`, extending the array with zeroes to reach it. */
#define vec_at(vec, index)                                            \
	({                                                            \
		size_t index_ = (index);                              \
		if (index_ >= (vec)->count)                           \
			vec_extend((vec), index_ + 1 - (vec)->count); \
		&(vec)->items[index_];                                \
	})

#define vec_last(vec) (&(vec)->items[(vec)->count - 1])

/* Removes an item by moving the last one into its place. */
#define vec_remove(vec, item) (*(item) = (vec)->items[--(vec)->count])

#define vec_sort(vec, compare)                                                               \
	do {                                                                                 \
		if ((vec)->count > 1)                                                        \
			qsort((vec)->items, (vec)->count, sizeof(*(vec)->items), (compare)); \
	} while (0)

#define vec_free(vec) (free((void *)(vec)->items), (void)memset((vec), 0, sizeof(*(vec))))

#define vec_each(item, vec)                              \
	for (typeof(*(vec)->items) *item = (vec)->items; \
	     item && item < (vec)->items + (vec)->count; item++)

/* Guards a local: `scoped_vec VEC(int) numbers = {};`. */
#define scoped_vec scoped_free
