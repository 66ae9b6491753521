/* What the scheduler hooks tell the span programs. */
#pragma once

#include "common.h"
#include "schedule.h"

extern const volatile bool has_schedules;

/* Sets each gauge to the current thread's, less what it holds. */
extern int gauges_advance(struct gauges *gauges);

/* Sleepable programs cannot read perf counters, so with any the probes run in one that is not. */
extern const volatile __u32 counter_count;
/* Brings the counters among the thread's gauges up to date. */
extern int counters_sample(void);
