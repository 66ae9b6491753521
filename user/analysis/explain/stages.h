/*
 * Cuts a cycle into stages: runs of parallel phases that overlap in time. Each stage has a lane
 * for each thread, which ends where the thread began to wait for the others.
 */
#pragma once

#include "analysis/cycle_spans.h"
#include "analysis/explain/history.h"

struct lane {
	struct window window; /* Without its termination. */
	u64 last_end_ns;      /* With it. */
	u64 worker_id;	      /* OPTIONAL */
	u64 items, faults;
	struct breakdown parts;
	VEC(const struct span_cell *) cells;
};

struct stage {
	const char *name; /* Of its first phase. */
	const char *termination;
	u64 start_ns, end_ns;
	VEC(struct lane) lanes;
};

struct stages {
	struct stage *items;
	size_t count;
	size_t capacity;
};

void stages_find(struct stages *stages, const struct history *history, const struct cycle *cycle,
		 const struct cycle_spans *spans);
void stages_free(struct stages *stages);

/* The name of a cell's phase. A runtime's workers have none, and get the cycle's. */
const char *cell_name(const struct catalog *catalog, const struct cycle *cycle,
		      const struct span_cell *cell);
