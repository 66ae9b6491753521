/* Whole-run figures of each phase, of each worker in it, and of the tree that phases form. */
#pragma once

#include "analysis/distribution.h"
#include "analysis/index.h"
#include "analysis/outline.h"
#include "analysis/split.h"
#include "analysis/worker.h"
#include "util/saturating.h"

struct phase_totals {
	u64 count, untimed, unfinished;
	u64 sum_ns, self_ns;
	u64 items;
	u64 probe_ns;
};

struct phase_worker {
	struct worker worker;
	struct phase_totals totals;
	u64 max_ns;
	struct time_split split;
};

/* Everything under one name, wherever it was nested. */
struct phase {
	u32 name, items_name; /* Strings. */
	bool is_cycle;
	struct phase_totals totals;
	struct distribution durations;
	u64 probe_cost_ns; /* For each span. 0 if it was not measured. */
	u64 probed_ns, unprobed_ns;
	VEC(struct phase_worker) workers;      /* In the order of worker_compare(). */
	struct spread worker_ns, worker_items; /* Over the workers that finished a span. */
};

/* A phase in one place in the tree. */
struct phase_node {
	struct outline outline;
	u32 phase; /* Its position in the list. */
	struct phase_totals totals;
	struct distribution durations;
};

struct phases {
	VEC(struct phase) list;	     /* In the order in which they were first probed or seen. */
	VEC(struct phase_node) tree; /* Depth first, the longest sibling first. */

	const struct catalog *catalog;
	struct table by_name, by_place, by_worker;
	VEC(u32) node_of_nest;
};

void phases_init(struct phases *phases, const struct catalog *catalog);
void phases_consume(struct phases *phases, const struct event *event);
void phases_finish(struct phases *phases);
void phases_free(struct phases *phases);

/* The share of the time that it was probed. Below 1, its figures cover only that share. */
double phase_coverage(const struct phase *phase);
/* Whether its typical span is shorter than what the probes add. */
bool phase_is_below_probe_cost(const struct phase *phase);

static inline u64 span_busy_ns(const struct event_span *span)
{
	return saturating_sub(span->duration_ns, span->gaps_ns);
}

/* What a span adds to its phase's total. */
static inline u64 span_sum_ns(const struct event_span *span)
{
	return saturating_sub(span_busy_ns(span), span->recursive_ns);
}
