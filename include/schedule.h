/* What the scheduler hooks keep and send. */
#pragma once

#include "tracee.h"
#include "wait_kind.h"

constexpr int MAX_COUNTERS = 4;

/* A thread's running totals. Those below WAIT_KINDS are nanoseconds of that enum wait_kind. */
enum gauge {
	GAUGE_FAULTS = WAIT_KINDS,
	GAUGE_SWITCHES,
	GAUGE_MIGRATIONS,
	GAUGE_COUNTER, /* The first of the user's perf counters. */
	GAUGES = GAUGE_COUNTER + MAX_COUNTERS,
};

struct gauges {
	__u64 values[GAUGES];
};

/* A thread that ended a wait, or had the CPU during it. All zeroes is none. */
struct other_thread {
	__u32 pid; /* Both are 0 outside our PID namespace. */
	__u32 tid;
	char comm[COMM_BYTES];
	char process_comm[COMM_BYTES];
};

/* One stay off the CPU, from the header's time: blocked until woken, and then ready to run. */
struct record_wait {
	struct record_header header;
	__u64 woken_ns;
	__u64 resumed_ns;
	__u64 throttled_ns; /* Part of the time that it was ready. */
	__u32 kind;	    /* enum wait_kind */
	__u32 cpu;
	__u32 nest;
	__u32 cycle;
	struct other_thread waker;
	struct other_thread holder;
};

/* The wake-up can come while the thread is still on its way out. */
static inline __u64 woken_at_ns(const struct record_wait *wait)
{
	return wait->woken_ns > wait->header.time_ns ? wait->woken_ns : wait->header.time_ns;
}

/* A wait whose wake-up we missed counts as blocked throughout, and not as a wait for a CPU. */
static inline __u64 blocked_until_ns(const struct record_wait *wait, __u64 arrival_ns)
{
	int woken_since_last_arrival = wait->woken_ns > wait->resumed_ns;
	__u64 woken_ns = woken_at_ns(wait);

	return woken_since_last_arrival && woken_ns < arrival_ns ? woken_ns : arrival_ns;
}

/* The `schedules` map, by the address of the task. */
struct schedule {
	struct record_wait wait; /* Its time is 0 while the thread runs. */
	__u64 waited_ns[WAIT_KINDS];
	/* Added to a CPU's counters, they give the thread's own. */
	__u64 counter_offsets[MAX_COUNTERS];
	__u64 counters[MAX_COUNTERS]; /* The thread's own, at its latest probe. */
	__u64 run_queue;	      /* The cfs_rq that it became ready on, and */
	__u64 throttle_clock_ns;      /* how long that had been throttled by then. */
	__u64 stolen_at_arrival_ns;
	__u64 queue_clock_ns; /* The scheduler's own clock, when the wait began. */
	__u64 stacks_paid_until_ns;
	__u32 process;
	__u32 padding;
};
