/* Who did some work, and the figures that compare workers. */
#pragma once

#include "events/catalog.h"

struct worker {
	u64 id; /* OPTIONAL: the program's own. Without one, the thread is the worker. */
	u32 process;
	u32 thread; /* 0 where an id was used by several threads, or by none that we know. */
};

struct worker worker_of(const struct catalog *catalog, u32 thread, u64 id);
/* The same for every thread that uses one id, and so fit for a table. */
struct worker worker_key(struct worker worker);
/* The id, else the tid. */
u64 worker_number(const struct catalog *catalog, struct worker worker);

/*
 * For qsort_r() with the catalog, of anything that begins with a struct worker. The order never
 * depends on catalog ids, which differ between a live run and its replay.
 */
int worker_compare(const void *a, const void *b, void *catalog);

/* Min, Max, Sum and Workers of a row. All zeroes is an empty one. */
struct spread {
	u64 count, min, max, sum;
};

static inline void spread_add(struct spread *spread, u64 value)
{
	spread->min = spread->count++ ? MIN(spread->min, value) : value;
	spread->max = MAX(spread->max, value);
	spread->sum += value;
}

static inline double spread_average(const struct spread *spread)
{
	return spread->count ? (double)spread->sum / spread->count : 0;
}

static inline u64 spread_diff(const struct spread *spread)
{
	return spread->max - spread->min;
}
