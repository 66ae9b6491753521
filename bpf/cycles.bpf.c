/* Knows which cycles are open in each process, so that spans on any thread can join the newest. */
#include "span_maps.h"

/* Past this many at once, a cycle gets only the spans of its own thread. */
#define MAX_OPEN_CYCLES 16

struct open_cycles {
	__u32 cycles[MAX_OPEN_CYCLES];
};
DEFINE_HASH(open_cycles, __u32, struct open_cycles, 1);

const volatile bool has_cycles;
__u32 last_cycle;

static void send_cycle(enum record_kind kind, const struct thread_state *thread, __u32 cycle,
		       __u32 label, __u64 now_ns)
{
	struct record_cycle record = { record_header(kind, thread, now_ns), cycle, label };

	if (!ring_send(&record, sizeof(record), SEND_BULK))
		count_lost_event();
}

static void replace_cycle(__u32 process, __u32 old, __u32 new)
{
	struct open_cycles *open = hash_find_or_add(&open_cycles, &process);

	for (int i = 0; open && i < MAX_OPEN_CYCLES; i++)
		if (__sync_val_compare_and_swap(&open->cycles[i], old, new) == old)
			return;
}

__noinline int cycle_begin(const struct thread_state *thread, __u32 label, __u64 now_ns)
{
	__u32 cycle = __sync_fetch_and_add(&last_cycle, 1) + 1;

	if (!thread)
		return 0;
	/* First, so that the record is ahead of every span that joins. */
	send_cycle(RECORD_CYCLE_BEGIN, thread, cycle, label, now_ns);
	replace_cycle(thread->process, 0, cycle);
	return cycle;
}

/* A time of 0 abandons the cycle. */
__noinline int cycle_end(const struct thread_state *thread, __u32 cycle, __u64 now_ns)
{
	if (!thread)
		return 0;
	replace_cycle(thread->process, cycle, 0);
	if (now_ns)
		send_cycle(RECORD_CYCLE_END, thread, cycle, 0, now_ns);
	return 0;
}

__noinline int cycle_newest(__u32 process)
{
	struct open_cycles *open = bpf_map_lookup_elem(&open_cycles, &process);
	__u64 newest = 0;

	for (int i = 0; open && i < MAX_OPEN_CYCLES; i++) {
		__s64 ahead = open->cycles[i] - newest;

		/* A maximum without branches, each of which would double the verifier's work. */
		barrier_var(ahead);
		newest += ahead & ~(ahead >> 63);
	}
	return newest;
}
