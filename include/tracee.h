/* How BPF and user space name processes and threads, and what they tell each other of them. */
#pragma once

#include "record.h"

constexpr int COMM_BYTES = 16;
constexpr int MAX_PROCESSES = 64 * 1024;
constexpr int MAX_THREADS = 128 * 1024;

/* The `processes` map, by pid in our namespace. A process that is not in it is not traced. */
struct process_state {
	__u32 id; /* New at each fork and exec. */
};

/* Names an open span. All zeroes is none. */
struct span_key {
	__u32 process;
	__u32 phase;
	__u64 context; /* A goroutine, a thread, the user's key, or 0 for a native frame. */
	__u64 position;
};

/* The `threads` map, by the address of the task. An entry is made when a hook first needs it. */
struct thread_state {
	__u32 id;
	__u32 process;
	__u32 pid;
	__u32 tid;
	char comm[COMM_BYTES];
	/* User space reports it when the thread exits, and for all threads from time to time. */
	__u64 lost_samples;
	__u32 announced;
	/* The time in probes that has not been charged to the overhead guard yet. */
	__u32 uncharged_ns;
	/* The cycle of its latest span, and how many spans it has had in it. */
	__u32 cycle;
	__u32 cycle_spans;
	/* The cost of the branches that have not led to an exit, since a span began or ended. */
	__u64 passed_ns;
	struct span_key innermost;
};

enum process_change : __u32 {
	PROCESS_FORKED,
	PROCESS_EXECUTED,
	PROCESS_EXITED,
	PROCESS_MOVED,	    /* To another cgroup, or name. */
	PROCESS_LEADERLESS, /* Its main thread has exited, or since then another. */
};

struct record_process {
	struct record_header header;
	enum process_change change;
	__u32 id;
	__u32 pid;
	__u32 origin; /* The id of the process that it forked from or replaced, if we knew it. */
	__u32 tid;    /* For PROCESS_LEADERLESS, the thread that has exited. */
	__u32 padding;
	char comm[COMM_BYTES];
};

/* RECORD_THREAD, sent again on a rename; and RECORD_THREAD_EXIT. */
struct record_thread {
	struct record_header header;
	__u32 process;
	__u32 pid;
	__u32 tid;
	__u32 padding;
	char comm[COMM_BYTES];
	__u64 lost_samples;
};
