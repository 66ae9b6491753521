/*
 * The events of a JVM, under the rules of schema.h. Garbage collections are its cycle events.
 * A method is a FRAME with a function and a descriptor, and with a bci where that names a place.
 */
#pragma once

/* clang-format off */

#define JVM_EVENT_KINDS(K) \
	K(32, JVM, jvm) \
	K(33, SAFEPOINT, safepoint) \
	K(34, COMPILATION, compilation) \
	K(35, COMPILATION_FAILURE, compilation_failure) \
	K(36, COMPILER_PHASE, compiler_phase) \
	K(37, INLINING, inlining) \
	K(38, DEOPTIMISATION, deoptimisation) \
	K(39, GC_WORKER, gc_worker) \
	K(40, JVM_END, jvm_end) \
	K(41, GC_PAUSE, gc_pause)

/* The thread's process is a JVM, which is watched from the event's time until JVM_END. */
#define JVM_FIELDS(F) \
	F(NUMBER, version)	/* 8, 11, 17, ... */ \
	F(STRING, release)	/* "17.0.18+8" */ \
	F(STRING, collector)	/* "G1", "Parallel", "Serial", "Shenandoah", "ZGC" */

#define JVM_END_FIELDS(F) \
	F(NUMBER, watched_ns) \
	F(NUMBER, unfinished_compilations) /* They were still under way. */

/* The VM thread began to stop the others at the event's time. */
#define SAFEPOINT_FIELDS(F) \
	F(STRING, operation) \
	F(NUMBER, reach_ns)	/* Until every thread had stopped. */ \
	F(NUMBER, inside_ns)	/* From then until they were released. */ \
	F(THREAD, last_thread)	/* The last to arrive, if any had to be waited for. */

/* It began at the event's time, on a compiler thread. It follows its other events. */
#define COMPILATION_FIELDS(F) \
	F(NUMBER, id) \
	F(FRAME, method) \
	F(STRING, compiler)	/* "c1", "c2", "jvmci" */ \
	F(NUMBER, tier) \
	F(OPTIONAL, osr_bci)	/* Present for an on-stack replacement. */ \
	F(NUMBER, succeeded) \
	F(NUMBER, duration_ns) \
	F(OPTIONAL, code_bytes) \
	F(OPTIONAL, inlined_bytes)

/* A compilation can fail, be retried with other settings, and then succeed. */
#define COMPILATION_FAILURE_FIELDS(F) \
	F(NUMBER, compilation)	/* Its id. */ \
	F(STRING, reason)

/* It began at the event's time, and follows the phases inside it. */
#define COMPILER_PHASE_FIELDS(F) \
	F(NUMBER, compilation) \
	F(STRING, compiler) \
	F(STRING, name) \
	F(NUMBER, level)	/* How many phases enclose it. */ \
	F(NUMBER, duration_ns)

#define INLINING_FIELDS(F) \
	F(NUMBER, compilation) \
	F(FRAME, caller)	/* With the bci of the call. */ \
	F(FRAME, callee) \
	F(NUMBER, depth)	/* 1 for a call in the method that is being compiled. */ \
	F(NUMBER, succeeded) \
	F(STRING, message)

/* The thread ran into an uncommon trap. */
#define DEOPTIMISATION_FIELDS(F) \
	F(STRING, compiler) \
	F(FRAME, method)	/* The innermost one, with the bci of the trap. */ \
	F(STRING, reason) \
	F(STRING, action)

/*
 * The collector stopped the application at the event's time. A cycle is one GC id: either one
 * pause, or a concurrent cycle with pauses inside. This comes before the cycle's end.
 */
#define GC_PAUSE_FIELDS(F) \
	F(NUMBER, cycle)	/* 0 if it began before the capture. */ \
	F(OPTIONAL, id) \
	F(STRING, name) \
	F(STRING, cause) \
	F(NUMBER, duration_ns)

/*
 * The thread worked under this id in a parallel task of a collection, from the event's time.
 * It comes before the cycle's end.
 */
#define GC_WORKER_FIELDS(F) \
	F(NUMBER, cycle) \
	F(NUMBER, worker)	/* Its place in the values of the cycle's rows. */ \
	F(NUMBER, duration_ns)

/* clang-format on */
