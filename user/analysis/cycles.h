/*
 * Follows cycles from their events to their tables. A span can end after its cycle has, so a
 * cycle settles, and gets its table, only a while after its end.
 */
#pragma once

#include <sys/queue.h>

#include "analysis/cycle_series.h"

struct cycle_options {
	bool keep_all;	     /* Else memory stays flat: only each series' worst are kept. */
	bool promptly;	     /* Settle soon after the end, because someone is watching. */
	bool listeners_only; /* Keep nothing of a cycle once it has settled. */
	u32 worst_count;
};

struct cycle_listener {
	void (*settled)(void *self, const struct cycle *cycle);
	void *self;
};

struct cycle_spans;

/* Sees each cycle with its spans just before it settles, and may add rows. */
struct cycle_annotator {
	void (*annotate)(void *self, struct cycle *cycle, const struct cycle_spans *spans);
	void *self;
};

struct cycle_queue {
	TAILQ_HEAD(, open_cycle) list;
	size_t count;
};

struct cycles {
	VEC(struct cycle_series) series; /* In the order in which they were first seen. */
	VEC(struct cycle) all;		 /* With keep_all, in order of time. */
	u64 unfinished;			 /* Cycles that began and never ended. */
	u64 oversized;	/* Cycles whose table is too large to have rows for the workers' phases. */
	u64 late_spans; /* Spans that ended after their cycle had settled. */
	VEC(struct cycle_listener) listeners;
	struct cycle_annotator annotator;

	const struct catalog *catalog;
	struct cycle_options options;
	struct table by_name, by_number;
	struct cycle_queue running, ended;
	u64 unnumbered, settled, now_ns;
};

/* The struct must not move afterwards. */
void cycles_init(struct cycles *cycles, const struct catalog *catalog,
		 struct cycle_options options);
void cycles_consume(struct cycles *cycles, const struct event *event);
void cycles_finish(struct cycles *cycles);
void cycles_free(struct cycles *cycles);

/* The thread that runs the cycle of a SPAN event. 0 if that is not known. */
u32 cycles_thread_of(const struct cycles *cycles, const struct event *span);

/* Identifies the cycle that an event names, as the key of a table. */
struct cycle_key {
	u64 process, number;
};

static inline struct cycle_key cycle_key_of(const struct catalog *catalog, u32 thread, u64 number)
{
	return (struct cycle_key){ catalog_thread(catalog, thread)->process, number };
}
