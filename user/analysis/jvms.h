/* What each JVM spent its pauses, safepoints and compilers on. */
#pragma once

#include "analysis/cycles.h"
#include "analysis/tallies.h"

/* The comments give the keys of the tallies. */
struct jvm_summary {
	u32 thread;
	struct event_jvm about; /* All zeroes if its first event was filtered out. */
	u64 first_ns, last_ns;	/* Of its events. */

	struct distribution pause_durations;
	struct tallies pauses; /* The name. */
	struct event_gc_pause worst_pause;
	struct cycle worst_cycle; /* It holds the worst pause, if its number is that one's. */
	/* The row's name, as a pointer. The time is that by which Max exceeded Avg. */
	struct tallies imbalances;

	struct tallies safepoints; /* The operation. */
	u64 longest_reach_ns;
	struct leaders slowest_safepoints;

	struct tallies compilations; /* The compiler. */
	u64 compilations_failed, compilations_unfinished;
	struct leaders costliest_compilations;
	struct tallies failures;	/* The reason. */
	struct tallies deoptimisations; /* The reason, and the method with its bci. */
	struct tallies deoptimised;	/* The method's name and descriptor. */

	struct tallies compiler_phases;	 /* The name, the compiler and the level. */
	struct tallies compiler_threads; /* The thread. */
	struct tallies inlining;	 /* The message, and whether it succeeded. */
};

struct jvms {
	VEC(struct jvm_summary) list; /* In the order in which they were first seen. */

	const struct catalog *catalog;
	struct table by_process;
	bool keep_all;
	/* By kind: the time, thread and fields of each event. */
	VEC(u64) kept[EVENT_LIMIT];
};

/* The struct must not move afterwards. If `cycles` keeps every cycle, this keeps every event. */
void jvms_init(struct jvms *jvms, struct cycles *cycles);
void jvms_consume(struct jvms *jvms, const struct event *event);
/* After cycles_finish(). */
void jvms_finish(struct jvms *jvms);
void jvms_free(struct jvms *jvms);

void jvms_keep(struct jvms *jvms, const struct event *event);
/* The kept events of a kind, in the order of their arrival. False after the last. */
bool jvms_event(const struct jvms *jvms, enum event_kind kind, size_t index, struct event *event);

static inline u64 jvm_watched_ns(const struct jvm_summary *jvm)
{
	return jvm->last_ns - jvm->first_ns;
}
