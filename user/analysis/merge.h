/*
 * Puts several recordings on one clock. Each has the monotonic clock of its own host and boot, so
 * their events move to the wall clock, as each CAPTURE_BEGIN gives it.
 */
#pragma once

#include "events/stream.h"

struct merge {
	struct sink next;
	u64 shift_ns;
	struct event_capture_begin first_sampled, latest;
};

/* The `consume` of a struct sink. */
void merge_consume(void *self, const struct event *event);
