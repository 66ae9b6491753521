/* The events of --explain and of off-CPU profiles, under the rules of schema.h. */
#pragma once

/* clang-format off */

#define SCHEDULE_EVENT_KINDS(K) \
	K(64, WAIT, wait) \
	K(65, SPLIT, split)

/*
 * The thread was off the CPU from the event's time. A thread's waits come in order. Those under
 * 10 us are not sent, nor, without SCHEDULING_EVERY_WAIT, those outside phases and cycles.
 */
#define WAIT_FIELDS(F) \
	F(NUMBER, kind)		/* enum wait_kind */ \
	F(NUMBER, duration_ns) \
	F(STACK, stack)		/* In a profile, under a marker that says what it waited for. */ \
	F(NUMBER, end)		/* enum stack_end */ \
	F(NUMBER, cpu)		/* Where it ran next. */ \
	F(NEST, nest) \
	F(NUMBER, cycle) \
	F(STRING, other_name)	/* Who woke it, or for WAIT_RUNQUEUE who had the CPU: a thread of its own */ \
				/* process, or else another process. */ \
	F(NUMBER, other_pid)	/* Both are 0 outside the collector's PID namespace. */ \
	F(NUMBER, other_tid) \
	F(NUMBER, samples)	/* In a profile, how many sampling intervals ended during it, */ \
	F(NUMBER, sampled_ns)	/* and their length. */

/*
 * How the spans of a SUMMARY spent their time: they ran for the rest of duration_ns. Spans that
 * can change threads, such as goroutines', are left out. The values are perf counters.
 */
#define SPLIT_FIELDS(F) \
	F(NEST, nest) \
	F(OPTIONAL, worker) \
	F(NUMBER, duration_ns) \
	F(NUMBER, runqueue_ns)	/* From here on, in the order of enum wait_kind. */ \
	F(NUMBER, throttled_ns) \
	F(NUMBER, lock_ns) \
	F(NUMBER, io_ns) \
	F(NUMBER, sleep_ns) \
	F(NUMBER, fault_ns) \
	F(NUMBER, other_ns) \
	F(NUMBER, faults) \
	F(NUMBER, switches) \
	F(NUMBER, migrations)

/* clang-format on */

enum scheduling_flags {
	SCHEDULING_EXPLAINS = 1,
	SCHEDULING_EVERY_WAIT = 2,
	SCHEDULING_PROFILES = 4, /* Waits count as samples. */
	SCHEDULING_SPLITS = 8,	 /* SPLIT events, which come with any other flag too. */
};
