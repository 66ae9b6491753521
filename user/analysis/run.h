/* What was traced, when, and how much of it was missed. */
#pragma once

#include "analysis/index.h"
#include "events/catalog.h"
#include "util/error.h"
#include "util/saturating.h"

/* One run of the collector. A merged report has several. */
struct run_capture {
	struct event_capture_begin begin;
	struct event_capture_end end;
	u64 start_ns, end_ns;
	bool ended;
};

/* Later versions may know more reasons. They count as this last one. */
constexpr int STACK_END_OTHER = STACK_NOT_TAKEN + 1;

struct run {
	VEC(struct run_capture) captures;
	u64 start_ns;	     /* Reports give times from here: the earliest capture's start. */
	bool period_is_time; /* Whether a sample's period is CPU time, and not a count of events. */
	u32 sample_event;    /* A string. */
	bool profiles_waits; /* Time off the CPU counts among the samples. */
	VEC(char *) counters; /* The names of a time_split's. */
	u64 samples, samples_lost, samples_approximate, events_lost;
	u64 stack_ends[STACK_END_OTHER + 1];
	VEC(u32) notes; /* Distinct strings. */

	const struct catalog *catalog;
	struct table by_note;
};

void run_init(struct run *run, const struct catalog *catalog);
void run_consume(struct run *run, const struct event *event);
void run_free(struct run *run);

/* Whether the samples of two captures can be added up or compared. */
bool samples_agree(const struct catalog *catalog, const struct event_capture_begin *a,
		   const struct event_capture_begin *b, struct error *err);

/* What the periods of samples add up to: as a title, and as a key in JSON. */
const char *run_period_title(const struct run *run);
const char *run_period_key(const struct run *run);

/* An event's time, from the start of the run. */
static inline u64 run_offset_ns(const struct run *run, u64 time_ns)
{
	return saturating_sub(time_ns, run->start_ns);
}

/*
 * From the start of the first capture, for output that is written as events arrive: a later
 * recording can turn out to have started earlier, and so move the start of the run.
 */
static inline s64 run_streamed_offset_ns(const struct run *run, u64 time_ns)
{
	return time_ns - (run->captures.count ? run->captures.items[0].start_ns : 0);
}

/* When the run started, since the epoch. */
u64 run_start_wall_ns(const struct run *run);
/* When its last capture ended, on the clock of events. */
u64 run_end_ns(const struct run *run);

/* A short key such as "too-deep", and words that finish the sentence "the stack ...". */
const char *stack_end_name(u64 end);
const char *stack_end_explanation(u64 end);
