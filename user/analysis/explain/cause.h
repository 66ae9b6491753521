#pragma once

#include "wait_kind.h"

/* Where time went. The first are the values of enum wait_kind. */
enum cause {
	CAUSE_RUNQUEUE = WAIT_RUNQUEUE,
	CAUSE_THROTTLED = WAIT_THROTTLED,
	CAUSE_LOCK = WAIT_LOCK,
	CAUSE_IO = WAIT_IO,
	CAUSE_SLEEP = WAIT_SLEEP,
	CAUSE_FAULTS = WAIT_FAULT,
	CAUSE_BLOCKED = WAIT_OTHER,
	CAUSE_WORK = WAIT_KINDS,
	CAUSE_CROWDED,	/* Waiting for a CPU that a thread of its own process had. */
	CAUSE_OBSERVER, /* Or that the collector had; or held by the collector. */
	CAUSE_LATE_START,
	CAUSES,
};

static inline bool cause_is_cpu_wait(enum cause cause)
{
	return cause == CAUSE_RUNQUEUE || cause == CAUSE_CROWDED || cause == CAUSE_OBSERVER;
}
