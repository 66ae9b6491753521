/*
 * Every definition and event, with its fields. The structs, the recording format and generic
 * outputs all derive from these lists.
 *
 * Recordings outlive releases: add kinds, enum values and trailing fields, and never renumber,
 * reorder or remove one. A field that a recording lacks reads as 0, so 0 must mean "none".
 *
 * Every field is a u64. Its type is NUMBER, OPTIONAL (0 for absent, else the value plus one), or
 * the kind of definition that it refers to by id.
 */
#pragma once

#include "events/java_stack_schema.h"
#include "events/jvm_schema.h"
#include "events/schedule_schema.h"

/* clang-format off */

/* Definitions are what events refer to. They live in the catalog. K(number, KIND, name) */
#define DEFINITION_KINDS(K) \
	K(2, PROCESS, process) \
	K(3, THREAD, thread) \
	K(4, FRAME, frame) \
	K(5, STACK, stack) \
	K(6, PHASE, phase) \
	K(7, NEST, nest)

/* One program image: exec begins a new process under the same pid. */
#define PROCESS_FIELDS(F) \
	F(NUMBER, pid) \
	F(NUMBER, serial)	/* Tells apart processes that shared a pid. */ \
	F(STRING, name) \
	F(STRING, cgroup) \
	F(STRING, container)	/* Its id, where the cgroup names one. */ \
	F(STRING, host)

#define THREAD_FIELDS(F) \
	F(PROCESS, process) \
	F(NUMBER, tid) \
	F(NUMBER, serial)	/* Tells apart threads that shared a tid. */ \
	F(STRING, name)		/* Its first; catalog_thread_name() follows renames. */

#define FRAME_FIELDS(F) \
	F(NUMBER, kind)		/* enum frame_kind */ \
	F(STRING, function)	/* As shown: "f", "libz.so.1+0x3a40", "java/util/HashMap.get". */ \
	F(STRING, object)	/* The path of the mapped file. */ \
	F(STRING, file) \
	F(NUMBER, line) \
	F(STRING, descriptor)	/* Java only, like bci. */ \
	F(OPTIONAL, bci)

/* A stack is its leaf frame on top of its caller's stack. */
#define STACK_FIELDS(F) \
	F(STACK, caller) \
	F(FRAME, frame)

#define PHASE_FIELDS(F) \
	F(STRING, name) \
	F(STRING, items_name)	/* The title of its work-item row, if it has one. */ \
	F(NUMBER, flags)	/* enum phase_flags */

/* A phase, inside the phases that were open on the thread when it began. Recursion adds no level. */
#define NEST_FIELDS(F) \
	F(NEST, parent) \
	F(PHASE, phase)

/* Every event also has a time, a thread and a list of values: see struct event. */
#define EVENT_KINDS(K) \
	SCHEDULE_EVENT_KINDS(K) \
	JVM_EVENT_KINDS(K) \
	JAVA_STACK_EVENT_KINDS(K) \
	K(16, CAPTURE_BEGIN, capture_begin) \
	K(17, CAPTURE_END, capture_end) \
	K(18, NOTE, note) \
	K(19, LOSS, loss) \
	K(20, THREAD_NAME, thread_name) \
	K(21, SAMPLE, sample) \
	K(22, PHASE_PROBED, phase_probed) \
	K(23, SUMMARY, summary) \
	K(24, SPAN, span) \
	K(25, CYCLE_BEGIN, cycle_begin) \
	K(26, CYCLE_END, cycle_end) \
	K(27, CYCLE_ROW, cycle_row) \
	K(28, SLOW_CALL, slow_call) \
	K(29, COVERAGE, coverage) \
	K(30, TICK, tick)

#define CAPTURE_BEGIN_FIELDS(F) \
	F(NUMBER, wall_ns)	/* The event's time, since the epoch. */ \
	F(STRING, host) \
	F(STRING, kernel) \
	F(STRING, target)	/* In words: "pigz -k big", "pid 812", "all processes". */ \
	F(NUMBER, cpus) \
	F(STRING, sample_event)	/* "cpu-clock", "page-faults"; none without sampling. */ \
	F(NUMBER, sample_hz) \
	F(NUMBER, scheduling)	/* enum scheduling_flags */ \
	F(STRING, counters)	/* The names of SPLIT's values, with commas between. */ \
	F(NUMBER, collector_pid)	/* With `scheduling`: waits name it too. */ \
	F(NUMBER, keeper_pid)	/* Its helper, which holds a command at each fork and exec. */

/* Missing from a recording whose collector was killed. */
#define CAPTURE_END_FIELDS(F) \
	F(OPTIONAL, exit_status) \
	F(NUMBER, collector_cpu_ns)

/* A sentence on what could not be measured, or only in part. Reports show each distinct one. */
#define NOTE_FIELDS(F) \
	F(STRING, text)

/* Adds to earlier losses. The thread is 0 where it is not known. */
#define LOSS_FIELDS(F) \
	F(NUMBER, samples) \
	F(NUMBER, events)

#define THREAD_NAME_FIELDS(F) \
	F(STRING, name)

#define SAMPLE_FIELDS(F) \
	F(STACK, stack)		/* Kernel frames on top of user frames. 0 if there is none. */ \
	F(NUMBER, period)	/* CPU nanoseconds for a clock, else occurrences of the event. */ \
	F(NUMBER, end)		/* enum stack_end */ \
	F(NUMBER, state)	/* enum sample_state */ \
	F(NUMBER, cpu) \
	F(NEST, nest)		/* The phases open on the thread. */ \
	F(NUMBER, cycle)	/* The cycle open in its process: see CYCLE_BEGIN. */ \
	F(NUMBER, flags)	/* enum sample_flags */ \
	F(NUMBER, virtual_thread) /* The Java id of the one that the thread was carrying. */ \
	F(FRAME, compiling)	/* The method that a JVM's compiler thread was working on. */ \
	F(OPTIONAL, gc_id)	/* Of the collection that a JVM's thread was working for. */

/* Sent when a phase is first probed, so that one that never runs is reported too. */
#define PHASE_PROBED_FIELDS(F) \
	F(PHASE, phase) \
	F(NUMBER, cost_ns)	/* What a span's probes are expected to add to its caller. */

/*
 * One thread's spans of one nest since its last summary. Whole-run figures come from summaries
 * alone: they include the spans that are also sent one by one. The values are pairs of a
 * histogram bucket (histogram.h) and its count.
 */
#define SUMMARY_FIELDS(F) \
	F(NEST, nest) \
	F(OPTIONAL, worker)	/* The program's own worker id. Else the thread is the worker. */ \
	F(NUMBER, count)	/* Finished spans. */ \
	F(NUMBER, untimed)	/* Those of `count` that have no duration, and so no bucket. */ \
	F(NUMBER, unfinished) \
	F(NUMBER, sum_ns)	/* Time inside recursive spans counts once. */ \
	F(NUMBER, self_ns) \
	F(NUMBER, min_ns)	/* Both hold only if there are buckets. */ \
	F(NUMBER, max_ns) \
	F(NUMBER, items) \
	F(NUMBER, probe_ns)	/* The cost of the probe hits that these spans had. */

/*
 * A finished span that began at the event's time: one inside a cycle, any for a timeline, or
 * with --explain any of 50 us or more.
 * It can arrive after the end of the cycle that it began in.
 */
#define SPAN_FIELDS(F) \
	F(NEST, nest) \
	F(OPTIONAL, worker) \
	F(NUMBER, duration_ns) \
	F(NUMBER, recursive_ns)	/* The part that spans of the same phase inside it have reported. */ \
	F(NUMBER, self_ns) \
	F(NUMBER, items) \
	F(NUMBER, cycle) \
	F(NUMBER, merged)	/* Not 0: it runs from the first to the last of this many spans, */ \
	F(NUMBER, gaps_ns)	/* and this much of it lies between them. */ \
	F(NUMBER, faults)	/* With --explain. */

/*
 * Comes before everything that belongs to the cycle. Cycles may overlap, and one that is
 * abandoned has no end. The enclosing phase's own span is not sent as a SPAN.
 */
#define CYCLE_BEGIN_FIELDS(F) \
	F(NUMBER, cycle)	/* Not 0, and unique within the thread's process. */ \
	F(PHASE, phase) \
	F(OPTIONAL, id)		/* A runtime's own number. Else reports count from 1. */ \
	F(STRING, cause) \
	F(NUMBER, flags)	/* enum cycle_flags */

#define CYCLE_END_FIELDS(F) \
	F(NUMBER, cycle) \
	F(PHASE, phase)		/* If set, it replaces the one that the cycle began with. */

/*
 * A row that a runtime measured itself, with no place on a timeline. Rows come between their
 * cycle's begin and end, in the order in which they print. The values are OPTIONAL: one for each
 * worker id, or a single one for a serial row.
 */
#define CYCLE_ROW_FIELDS(F) \
	F(NUMBER, cycle) \
	F(STRING, name) \
	F(NUMBER, depth) \
	F(NUMBER, detail)	/* Text shows it from this level on: 0 info, 1 debug, 2 trace. */ \
	F(NUMBER, flags)	/* enum row_flags */

/* A span above its threshold, that began at the event's time. The values are its arguments. */
#define SLOW_CALL_FIELDS(F) \
	F(NEST, nest) \
	F(NUMBER, duration_ns) \
	F(NUMBER, result)	/* The return value, where `flags` says so. */ \
	F(STACK, stack)		/* Its callers. */ \
	F(NUMBER, end)		/* enum stack_end */ \
	F(NUMBER, flags)	/* enum slow_call_flags */

/* Adds to earlier ones. A phase that has none was probed throughout. */
#define COVERAGE_FIELDS(F) \
	F(PHASE, phase) \
	F(NUMBER, probed_ns) \
	F(NUMBER, unprobed_ns)

/* Only says that time has passed, for reports that print as it does. */
#define TICK_FIELDS(F)

/* clang-format on */

enum frame_kind {
	FRAME_NATIVE,
	FRAME_KERNEL,
	FRAME_INLINED,
	FRAME_JIT,    /* Named by a perf map. */
	FRAME_MARKER, /* Not code, but a remark in brackets on a gap in the stack. */
	FRAME_JAVA_INTERPRETED,
	FRAME_JAVA_C1,
	FRAME_JAVA_C2,
	FRAME_JAVA_INLINED,
	FRAME_JAVA_DEOPTIMISED,
	FRAME_JAVA_NATIVE,
	FRAME_JAVA_STUB,
};

enum phase_flags {
	PHASE_IS_CYCLE = 1,
};

enum sample_state {
	STATE_USER,
	STATE_KERNEL,
	STATE_IN_JAVA,
	STATE_IN_NATIVE, /* A Java thread that has called out. */
	STATE_IN_VM,
};

enum sample_flags {
	SAMPLE_APPROXIMATE = 1,	      /* The walk began below the interrupted frame. */
	SAMPLE_SAFEPOINT_PENDING = 2, /* Its JVM was waiting for the thread to stop. */
	SAMPLE_VM_WORKER = 4,	      /* It is a JVM's VM thread, or one of its collector's. */
};

enum cycle_flags {
	CYCLE_FROM_RUNTIME = 1, /* Its table is its CYCLE_ROW events, with nothing derived. */
	CYCLE_IS_PAUSE = 2,
};

enum row_flags {
	ROW_SERIAL = 1,
	ROW_COUNT = 2,	 /* Work items, not nanoseconds. */
	ROW_INSTANT = 4, /* A time on the runtime's clock, whose sum means nothing. */
};

enum slow_call_flags {
	SLOW_CALL_HAS_RESULT = 1,
};
