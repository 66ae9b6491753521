/* One run of an enclosing phase, as a table of rows by workers. */
#pragma once

#include "analysis/outline.h"
#include "analysis/worker.h"
#include "util/vec.h"

enum row_kind {
	ROW_KIND_PHASE,
	ROW_KIND_ITEMS,
	ROW_KIND_START,
	ROW_KIND_OTHER,
	ROW_KIND_TOTAL,
	ROW_KIND_END,
	ROW_KIND_TERMINATION,
	ROW_KIND_UNACCOUNTED,
	ROW_KIND_SPLIT, /* A part of the time from Start to End: running, or a kind of wait. */
};

struct cycle_row {
	const char *name; /* Static, or in the catalog: equal names of one kind are one pointer. */
	enum row_kind kind;
	u32 depth;
	u32 detail;
	u32 flags;	      /* enum row_flags */
	struct spread spread; /* Of the values that are present. */
	u32 value_count;      /* 1 for a serial row, else at most one for each of the workers. */
	u64 *values;	      /* OPTIONAL */
};

struct cycle {
	u64 id;
	u64 number;   /* As in its events, where it is unique within the process. */
	u64 sequence; /* Counts all cycles in the order in which they ended. */
	u32 thread;
	u32 name, cause; /* Strings. */
	u32 flags;	 /* enum cycle_flags */
	u64 start_ns, duration_ns;
	u64 instant_base_ns; /* The earliest instant, where a runtime gave them on its own clock. */
	VEC(struct worker) workers; /* The columns, in the order of worker_compare(). */
	VEC(struct cycle_row) rows;
};

/* Appends a row with `value_count` absent values. Earlier rows move. */
struct cycle_row *cycle_add_row(struct cycle *cycle, struct cycle_row row);
/* Works out each row's spread, once all values are in. */
void cycle_measure(struct cycle *cycle);
/* Gives the cycle these columns, which must include its own in the same order. */
void cycle_widen(struct cycle *cycle, const struct worker *workers, size_t count);
struct cycle cycle_copy(const struct cycle *cycle);
void cycle_free(struct cycle *cycle); /* Its parts. */

/* OPTIONAL */
static inline u64 cycle_row_value(const struct cycle_row *row, size_t column)
{
	return column < row->value_count ? row->values[column] : 0;
}

/* What a row's values are shown less, so that instants count from the cycle's start. */
static inline u64 cycle_row_base(const struct cycle *cycle, const struct cycle_row *row)
{
	return row->flags & ROW_INSTANT && row->spread.count ? cycle->instant_base_ns : 0;
}

/* The number of values that a row shows, absent ones included. */
static inline size_t cycle_row_width(const struct cycle *cycle, const struct cycle_row *row)
{
	return row->flags & ROW_SERIAL ? 1 : cycle->workers.count;
}
