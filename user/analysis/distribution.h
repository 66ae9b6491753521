/* A histogram of durations, with exact extremes. All zeroes is an empty one. */
#pragma once

#include "events/event.h"
#include "util/vec.h"

struct distribution {
	u64 count;
	u64 min_ns, max_ns;
	u32 first_bucket;
	VEC(u64) buckets; /* Counts from first_bucket on. See histogram.h. */
};

void distribution_add(struct distribution *distribution, u64 ns);
void distribution_add_summary(struct distribution *distribution, const struct event *summary);
void distribution_merge(struct distribution *into, const struct distribution *from);
void distribution_free(struct distribution *distribution);

/* By nearest rank, within 1.6%, and never outside the extremes. 0 if it is empty. */
u64 distribution_percentile(const struct distribution *distribution, double percent);
/* How many durations are shorter, taking those of one bucket as evenly spread. */
u64 distribution_count_below(const struct distribution *distribution, double ns);
/* The sample variance, in square nanoseconds. */
double distribution_variance(const struct distribution *distribution);
