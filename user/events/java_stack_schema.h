/*
 * What accompanies Java stacks, under the rules of schema.h. A method is the function and the
 * descriptor of a FRAME, in the process of the event's thread.
 */
#pragma once

/* clang-format off */

#define JAVA_STACK_EVENT_KINDS(K) \
	K(48, METHOD_COUNTERS, method_counters) \
	K(49, COMPILED_METHOD, compiled_method) \
	K(50, SAFEPOINT_LATENCY, safepoint_latency)

/* Replaces earlier ones. It comes before the first stack that has the method. */
#define METHOD_COUNTERS_FIELDS(F) \
	F(FRAME, method) \
	F(NUMBER, invocations) \
	F(NUMBER, backedges) \
	F(NUMBER, lower_bound)	/* The method has had code that does not count. */ \
	F(NUMBER, bytecode_bytes) \
	F(NUMBER, tier)		/* enum java_tier, of the code that new calls run. */

/* Code that a stack is about to show for the first time. */
#define COMPILED_METHOD_FIELDS(F) \
	F(FRAME, method) \
	F(NUMBER, tier) \
	F(NUMBER, instruction_bytes)

/* The thread was sampled at the event's time, while a safepoint was waiting for it. */
#define SAFEPOINT_LATENCY_FIELDS(F) \
	F(STACK, stack)		/* This and the next two are the sample's. */ \
	F(NUMBER, end) \
	F(NUMBER, state) \
	F(NUMBER, latency_ns)	/* Until the thread arrived. */

/* clang-format on */

enum java_tier {
	TIER_INTERPRETER,
	TIER_UNPROFILED_C1,
	TIER_COUNTING_C1,
	TIER_PROFILING_C1,
	TIER_C2,
};
