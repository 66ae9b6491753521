/* What the name of the perf event in CAPTURE_BEGIN says about its samples. */
#pragma once

#include "util/base.h"

/* Whether it counts CPU nanoseconds. */
static inline bool sample_event_is_clock(const char *name)
{
	return text_starts(name, "cpu-clock") || text_starts(name, "task-clock");
}
