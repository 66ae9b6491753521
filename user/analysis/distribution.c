#include "analysis/distribution.h"

#include <math.h>

#include "histogram.h"

static void add_to_bucket(struct distribution *distribution, u64 bucket, u64 count)
{
	size_t used = distribution->buckets.count;

	if (!count || bucket >= HISTOGRAM_BUCKETS)
		return;
	if (!used)
		distribution->first_bucket = bucket;
	if (bucket < distribution->first_bucket) {
		size_t added = distribution->first_bucket - bucket;

		vec_extend(&distribution->buckets, added);
		memmove(distribution->buckets.items + added, distribution->buckets.items,
			used * sizeof(u64));
		memset(distribution->buckets.items, 0, added * sizeof(u64));
		distribution->first_bucket = bucket;
	}
	*vec_at(&distribution->buckets, bucket - distribution->first_bucket) += count;
	distribution->count += count;
}

/* Comes before the values are added. */
static void widen(struct distribution *distribution, u64 min_ns, u64 max_ns)
{
	distribution->min_ns = distribution->count ? MIN(distribution->min_ns, min_ns) : min_ns;
	distribution->max_ns = MAX(distribution->max_ns, max_ns);
}

void distribution_add(struct distribution *distribution, u64 ns)
{
	widen(distribution, ns, ns);
	add_to_bucket(distribution, histogram_bucket(ns), 1);
}

void distribution_add_summary(struct distribution *distribution, const struct event *summary)
{
	if (summary->value_count)
		widen(distribution, summary->summary.min_ns, summary->summary.max_ns);
	for (u32 i = 0; i + 1 < summary->value_count; i += 2)
		add_to_bucket(distribution, summary->values[i], summary->values[i + 1]);
}

void distribution_merge(struct distribution *into, const struct distribution *from)
{
	if (from->count)
		widen(into, from->min_ns, from->max_ns);
	for (size_t i = 0; i < from->buckets.count; i++)
		add_to_bucket(into, from->first_bucket + i, from->buckets.items[i]);
}

void distribution_free(struct distribution *distribution)
{
	vec_free(&distribution->buckets);
}

static u64 middle_ns(const struct distribution *distribution, size_t index)
{
	u32 bucket = distribution->first_bucket + index;
	u64 middle = histogram_bucket_floor(bucket) + histogram_bucket_width(bucket) / 2;

	return MIN(MAX(middle, distribution->min_ns), distribution->max_ns);
}

u64 distribution_percentile(const struct distribution *distribution, double percent)
{
	double rank = ceil(distribution->count * percent / 100);
	u64 seen = 0;

	if (rank <= 1)
		return distribution->min_ns;
	for (size_t i = 0; rank < distribution->count && i < distribution->buckets.count; i++) {
		seen += distribution->buckets.items[i];
		if (seen >= rank)
			return middle_ns(distribution, i);
	}
	return distribution->max_ns;
}

u64 distribution_count_below(const struct distribution *distribution, double ns)
{
	double below = 0;

	for (size_t i = 0; i < distribution->buckets.count; i++) {
		u32 bucket = distribution->first_bucket + i;
		double floor_ns = histogram_bucket_floor(bucket);
		double from = fmax(floor_ns, distribution->min_ns);
		double to =
			fmin(floor_ns + histogram_bucket_width(bucket), distribution->max_ns + 1.0);

		if (ns > from)
			below += distribution->buckets.items[i] *
				 (ns < to ? (ns - from) / (to - from) : 1);
	}
	return round(below) < (double)distribution->count ? (u64)round(below) : distribution->count;
}

double distribution_variance(const struct distribution *distribution)
{
	double mean = 0, squares = 0;

	if (distribution->count < 2)
		return 0;
	for (size_t i = 0; i < distribution->buckets.count; i++)
		mean += (double)middle_ns(distribution, i) * distribution->buckets.items[i] /
			distribution->count;
	for (size_t i = 0; i < distribution->buckets.count; i++)
		squares +=
			pow(middle_ns(distribution, i) - mean, 2) * distribution->buckets.items[i];
	return squares / (distribution->count - 1);
}
