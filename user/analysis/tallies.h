/* Counts and durations under keys of the caller's choice, and the events that score highest. */
#pragma once

#include "analysis/distribution.h"
#include "analysis/index.h"

/* Its members may be catalog ids, as no order depends on them. */
struct tally_key {
	u64 name, detail, number;
};

struct tally {
	struct tally_key key;
	size_t position; /* In the order in which the keys were first seen. */
	u64 count, sum_ns;
	struct distribution durations;
};

/* All zeroes is an empty one. */
struct tallies {
	VEC(struct tally) list;
	u64 count, sum_ns;
	struct table by_key;
};

struct tally *tallies_count(struct tallies *tallies, struct tally_key key);
void tallies_time(struct tallies *tallies, struct tally_key key, u64 duration_ns);
/* Sorts the list: the most time first, then the most counted. */
void tallies_finish(struct tallies *tallies);
void tallies_free(struct tallies *tallies);

constexpr int LEADERS_KEPT = 100;

struct leader {
	u64 score;
	struct event event;
};

/* The highest score first. All zeroes is an empty one. */
struct leaders {
	struct leader *items;
	size_t count;
	size_t capacity;
};

void leaders_add(struct leaders *leaders, const struct event *event, u64 score);
