/* Weights by key, to find who or what stands out. All zeroes is empty. */
#pragma once

#include "analysis/index.h"

struct vote {
	u64 key[2];
	u64 weight;
	u64 count;
};

struct votes {
	VEC(struct vote) list; /* In the order in which they were first cast. */
	struct table by_key;
	u64 total;
};

static inline void votes_add(struct votes *votes, u64 first, u64 second, u64 weight)
{
	const u64 key[2] = { first, second };

	if (!votes->list.count)
		votes->by_key = INDEX(key);

	struct vote *vote = index_put(&votes->by_key, &votes->list, key);

	*vote = (struct vote){ { first, second }, vote->weight + weight, vote->count + 1 };
	votes->total += weight;
}

/* All zeroes if there is none. */
static inline struct vote votes_for(const struct votes *votes, u64 first, u64 second)
{
	const struct vote *vote =
		index_find(&votes->by_key, &votes->list, ((u64[]){ first, second }));

	return vote ? *vote : (struct vote){};
}

/* The heaviest, and among equals the earliest. */
static inline struct vote votes_top(const struct votes *votes)
{
	struct vote top = {};

	vec_each(vote, &votes->list)
		if (vote->weight > top.weight)
			top = *vote;
	return top;
}

static inline double votes_share(const struct votes *votes, struct vote vote)
{
	return votes->total ? (double)vote.weight / votes->total : 0;
}

static inline void votes_free(struct votes *votes)
{
	vec_free(&votes->list);
	table_free(&votes->by_key);
}
