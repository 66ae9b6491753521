/* How much time a set of intervals covers. All zeroes is an empty set. */
#pragma once

#include "util/vec.h"

struct interval {
	u64 start_ns, end_ns;
	u64 covered_ns; /* Less than its length where it stands for several. */
};

struct intervals {
	VEC(struct interval) list;
	size_t merged_count;
};

void intervals_add(struct intervals *intervals, struct interval added);
/* The covered time before `end_ns`. Exact for up to 65,536 separate stretches. */
u64 intervals_covered_ns(struct intervals *intervals, u64 end_ns);
void intervals_free(struct intervals *intervals);
