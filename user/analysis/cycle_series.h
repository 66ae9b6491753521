/* All the cycles of one name: what a typical one looks like, and which were the worst. */
#pragma once

#include "analysis/cycle.h"
#include "analysis/distribution.h"
#include "analysis/index.h"

/* One row, over the cycles in which it had a value. */
struct series_row {
	struct outline outline;
	const char *name;
	enum row_kind kind;
	u32 detail, flags;
	u64 cycles;
	u64 appearances;		       /* With a value or without. */
	double positions;		       /* Of the row in its tables, added up. */
	double mins, averages, maxes, workers; /* Each cycle's figure, added up. */
	u64 sum, worst;			       /* Of any worker in any cycle. */
};

/* A worker that others had to wait for. */
struct straggler {
	struct worker worker;
	u64 cycles;
};

struct cycle_series {
	u32 name; /* A string. */
	u32 flags;
	bool has_workers;
	u64 sum_ns;
	u64 unfinished;
	struct distribution durations;
	VEC(struct series_row) rows;
	VEC(struct cycle) worst;    /* The longest first. */
	struct straggler straggler; /* The worker that most often ended last. */

	struct table by_place, by_straggler;
	VEC(struct straggler) stragglers;
};

void cycle_series_init(struct cycle_series *series, u32 name);
void cycle_series_add(struct cycle_series *series, const struct cycle *cycle);
/* Keeps a copy of the cycle if it is among the `limit` longest so far. */
void cycle_series_rank(struct cycle_series *series, const struct cycle *cycle, size_t limit);
void cycle_series_finish(struct cycle_series *series);
void cycle_series_free(struct cycle_series *series);
