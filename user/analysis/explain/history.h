/* What each thread has been doing lately: its samples and waits, in order of time. */
#pragma once

#include "analysis/explain/cause.h"
#include "events/catalog.h"
#include "util/table.h"

struct moment {
	u64 start_ns;
	u64 end_ns; /* A sample is an instant. */
	u32 sampled_ns;
	u32 stack;
	u32 other_name, other_pid, other_tid;
	u16 cpu;
	u16 cause; /* CAUSE_WORK for a sample. */
};

/* A stretch of one thread's time. */
struct window {
	u32 thread;
	u64 start_ns, end_ns;
};

struct moments {
	const struct moment *items;
	size_t count;
};

struct breakdown {
	u64 ns[CAUSES];
};

struct history {
	const struct catalog *catalog;
	struct table by_thread;
	u64 collector_pid, keeper_pid;
	u64 now_ns, trimmed_ns;
};

void history_init(struct history *history, const struct catalog *catalog);
void history_consume(struct history *history, const struct event *event);
void history_free(struct history *history);

/* Those that overlap the window. They last until the next event. */
struct moments history_moments(const struct history *history, struct window window);
/* False if the window's beginning has been forgotten. */
bool history_covers(const struct history *history, struct window window);
/* Whatever is not a wait is CAUSE_WORK. */
struct breakdown history_breakdown(const struct history *history, struct window window);

/* The time in the window that a moment stands for. */
static inline u64 moment_ns(const struct moment *moment, struct window window)
{
	return moment->sampled_ns
		       ?: MIN(moment->end_ns, window.end_ns) -
				  MAX(moment->start_ns, window.start_ns);
}
