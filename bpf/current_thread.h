/* Finds the state of the thread that a program runs on. Include common.h instead. */
#pragma once

DEFINE_HASH(processes, __u32, struct process_state, MAX_PROCESSES);
DEFINE_HASH(threads, __u64, struct thread_state, MAX_THREADS);

/* Makes a task's state, if it is traced, and announces it. In tracees.bpf.c. */
extern int thread_introduce(__u64 key);

/* Stops the current thread until user space has caught up, if it belongs to our command. */
extern int thread_hold(void);

/*
 * nullptr if the thread is not traced. While the ring is full a thread can be unannounced: its
 * records would be lost anyway.
 */
static __always_inline struct thread_state *current_thread(void)
{
	__u64 task = bpf_get_current_task();
	struct thread_state *thread = bpf_map_lookup_elem(&threads, &task);

	if (thread && thread->announced)
		return thread;
	return thread_introduce(task) ? bpf_map_lookup_elem(&threads, &task) : nullptr;
}

static __always_inline struct record_header
record_header(enum record_kind kind, const struct thread_state *thread, __u64 time_ns)
{
	return (struct record_header){ .kind = kind, .thread = thread->id, .time_ns = time_ns };
}
