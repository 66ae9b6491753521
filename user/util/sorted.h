/* Binary search. */
#pragma once

#include "util/base.h"

/* For how many values of `index` below `count` a condition holds, if those all come first. */
#define count_leading(count, index, condition)                    \
	({                                                        \
		size_t low_ = 0, high_ = (count);                 \
		while (low_ < high_) {                            \
			size_t index = low_ + (high_ - low_) / 2; \
			if (condition)                            \
				low_ = index + 1;                 \
			else                                      \
				high_ = index;                    \
		}                                                 \
		low_;                                             \
	})

/* For qsort, on numbers or on items that begin with one, such as an address. */
static inline int compare_u64(const void *a, const void *b)
{
	return COMPARE(*(const u64 *)a, *(const u64 *)b);
}

/* In a VEC sorted by compare_u64(): how many items are at or below a number. */
#define vec_count_up_to(vec, number) \
	count_leading((vec)->count, at_, *(const u64 *)&(vec)->items[at_] <= (number))
