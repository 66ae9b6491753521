#include "analysis/intervals.h"

constexpr int MAX_STRETCHES = 65536;
constexpr int MERGE_BATCH = 64;

static int earliest_first(const void *a, const void *b)
{
	const struct interval *left = a, *right = b;

	return COMPARE(left->start_ns, right->start_ns);
}

static struct interval join(struct interval first, struct interval second)
{
	first.end_ns = MAX(first.end_ns, second.end_ns);
	first.covered_ns = MIN(first.covered_ns + second.covered_ns, first.end_ns - first.start_ns);
	return first;
}

static void merge(struct intervals *intervals)
{
	struct interval *items = intervals->list.items;
	size_t count = 0;

	vec_sort(&intervals->list, earliest_first);
	vec_each(next, &intervals->list) {
		if (count && next->start_ns <= items[count - 1].end_ns)
			items[count - 1] = join(items[count - 1], *next);
		else
			items[count++] = *next;
	}
	if (count > MAX_STRETCHES) {
		for (size_t i = 0; i < count; i += 2)
			items[i / 2] = i + 1 < count ? join(items[i], items[i + 1]) : items[i];
		count = howmany(count, 2);
	}
	intervals->list.count = intervals->merged_count = count;
}

void intervals_add(struct intervals *intervals, struct interval added)
{
	vec_push(&intervals->list, added);
	if (intervals->list.count > 2 * intervals->merged_count + MERGE_BATCH)
		merge(intervals);
}

u64 intervals_covered_ns(struct intervals *intervals, u64 end_ns)
{
	u64 covered_ns = 0;

	merge(intervals);
	vec_each(stretch, &intervals->list)
		if (stretch->start_ns < end_ns)
			covered_ns += MIN(stretch->covered_ns, end_ns - stretch->start_ns);
	return covered_ns;
}

void intervals_free(struct intervals *intervals)
{
	vec_free(&intervals->list);
}
