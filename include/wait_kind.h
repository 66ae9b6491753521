#pragma once

/* Why a thread was off the CPU. Recordings hold these numbers. */
enum wait_kind {
	WAIT_RUNQUEUE,
	WAIT_THROTTLED, /* By a cgroup's CPU quota. */
	/* From here on it was blocked. */
	WAIT_LOCK,
	WAIT_IO,
	WAIT_SLEEP,
	WAIT_FAULT,
	WAIT_OTHER,
	WAIT_KINDS,
};
