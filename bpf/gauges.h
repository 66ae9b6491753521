/* What the scheduler hooks tell the span programs. */
#pragma once

#include "common.h"
#include "schedule.h"

extern const volatile bool has_schedules;

/* Sets each gauge to the current thread's, less what it holds. */
extern int gauges_advance(struct gauges *gauges);
