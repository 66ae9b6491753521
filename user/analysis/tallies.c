#include "analysis/tallies.h"

struct tally *tallies_count(struct tallies *tallies, struct tally_key key)
{
	if (!tallies->list.count)
		tallies->by_key = INDEX(struct tally_key);

	struct tally *tally = index_put(&tallies->by_key, &tallies->list, &key);

	tally->key = key;
	tally->position = tally - tallies->list.items;
	tally->count++;
	tallies->count++;
	return tally;
}

void tallies_time(struct tallies *tallies, struct tally_key key, u64 duration_ns)
{
	struct tally *tally = tallies_count(tallies, key);

	tally->sum_ns += duration_ns;
	tallies->sum_ns += duration_ns;
	distribution_add(&tally->durations, duration_ns);
}

static int largest_first(const void *a, const void *b)
{
	const struct tally *left = a, *right = b;
	int by_size = COMPARE(right->sum_ns, left->sum_ns) ?: COMPARE(right->count, left->count);

	return by_size ?: COMPARE(left->position, right->position);
}

void tallies_finish(struct tallies *tallies)
{
	vec_sort(&tallies->list, largest_first);
}

void tallies_free(struct tallies *tallies)
{
	vec_each(tally, &tallies->list)
		distribution_free(&tally->durations);
	vec_free(&tallies->list);
	table_free(&tallies->by_key);
}

void leaders_add(struct leaders *leaders, const struct event *event, u64 score)
{
	if (leaders->count < LEADERS_KEPT)
		vec_extend(leaders, 1);
	else if (score <= vec_last(leaders)->score)
		return;

	struct leader *place = vec_last(leaders);

	for (; place > leaders->items && place[-1].score < score; place--)
		place[0] = place[-1];
	*place = (struct leader){ score, *event };
}
