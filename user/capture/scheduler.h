/* The source of WAIT events. It also makes the span source send SPLIT events. */
#pragma once

#include "capture/source.h"

struct scheduler_settings {
	u32 flags; /* enum scheduling_flags */
	u32 hz;	   /* For SCHEDULING_PROFILES: the rate at which waits count as samples. */
	const char *counters; /* Perf events, with commas between. Or nullptr. */
};

/* nullptr if a counter is unknown, or there are too many. */
struct source *scheduler_new(const struct scheduler_settings *settings, struct error *err);
