/* Adds up the spans of one cycle, and derives its table from them. */
#pragma once

#include "analysis/cycle.h"
#include "analysis/intervals.h"
#include "util/table.h"

struct cell_key {
	u32 thread, nest;
	u64 worker_id;
};

/* One thread's spans of one nest. Times count from the cycle's start. */
struct span_cell {
	struct cell_key key;
	u64 sum_ns, self_ns, items, faults;
	u64 start_ns, end_ns;
};

struct cycle_spans {
	VEC(struct span_cell) cells;
	struct table by_cell;
	struct intervals busy;
};

void cycle_spans_init(struct cycle_spans *spans);
void cycle_spans_add(struct cycle_spans *spans, const struct cycle *cycle,
		     const struct event *span);
/*
 * Gives a cycle that has ended its workers and rows. Returns false if it had too many of both for
 * a table, and got no rows for the workers' phases.
 */
bool cycle_spans_tabulate(struct cycle_spans *spans, const struct catalog *catalog,
			  struct cycle *cycle);
void cycle_spans_free(struct cycle_spans *spans);
