/* Where the time of some spans went. All zeroes is "not measured". */
#pragma once

#include "events/event.h"
#include "util/saturating.h"
#include "wait_kind.h"

constexpr int SPLIT_MAX_COUNTERS = 4;

struct time_split {
	u64 duration_ns;
	u64 waited_ns[WAIT_KINDS];
	u64 faults, switches, migrations;
	u64 counters[SPLIT_MAX_COUNTERS];
};

static inline void split_add(struct time_split *split, const struct event *event)
{
	const u64 *waited_ns =
		event->fields + offsetof(struct event_split, runqueue_ns) / sizeof(u64);

	split->duration_ns += event->split.duration_ns;
	for (int kind = 0; kind < WAIT_KINDS; kind++)
		split->waited_ns[kind] += waited_ns[kind];
	split->faults += event->split.faults;
	split->switches += event->split.switches;
	split->migrations += event->split.migrations;
	for (u32 i = 0; i < MIN(event->value_count, SPLIT_MAX_COUNTERS); i++)
		split->counters[i] += event->values[i];
}

static inline u64 split_blocked_ns(const struct time_split *split)
{
	u64 sum_ns = 0;

	for (int kind = WAIT_LOCK; kind < WAIT_KINDS; kind++)
		sum_ns += split->waited_ns[kind];
	return sum_ns;
}

static inline u64 split_running_ns(const struct time_split *split)
{
	u64 waited_ns = split->waited_ns[WAIT_RUNQUEUE] + split->waited_ns[WAIT_THROTTLED] +
			split_blocked_ns(split);

	return saturating_sub(split->duration_ns, waited_ns);
}
