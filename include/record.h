/* What BPF sends through the ring buffer. These layouts are never saved, and change freely. */
#pragma once

/* Each source's header defines the layouts of its own kinds. */
enum record_kind {
	RECORD_PROCESS = 1,
	RECORD_THREAD,
	RECORD_THREAD_EXIT,
	RECORD_SAMPLE,
	RECORD_CALLERS,
	RECORD_WALK,
	RECORD_STACK_COPY,
	RECORD_SPAN,
	RECORD_CYCLE_BEGIN,
	RECORD_CYCLE_END,
	RECORD_JVM_HIT,
	RECORD_JVM_ARRAY,
	RECORD_JVM_TIMES,
	RECORD_JAVA_METHOD,
	RECORD_TOO_DEEP,
	RECORD_OVER_BUDGET,
	RECORD_WAIT,
	RECORD_WAIT_STACK,
};

struct record_header {
	__u32 kind;
	__u32 thread; /* thread_state.id, announced by an earlier RECORD_THREAD; or 0. */
	__u64 time_ns;
};
