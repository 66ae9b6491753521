/* Knows which cycles are open in each process, so that spans on any thread can join the newest. */
#include "span_maps.h"

/* Past this many at once, a cycle gets only the spans of its own thread. */
constexpr int MAX_OPEN_CYCLES = 16;

struct open_cycles {
	__u32 cycles[MAX_OPEN_CYCLES];
	__u32 merged[MAX_OPEN_CYCLES]; /* The latest of each slot to have merged spans. */
};
DEFINE_HASH(open_cycles, __u32, struct open_cycles, 1);

const volatile bool has_cycles;
__u32 last_cycle;

static void send_cycle(struct record_cycle *record)
{
	if (!ring_send(record, sizeof(*record), SEND_BULK))
		count_lost_event();
}

/* Returns whether the old one had merged spans. */
static bool replace_cycle(__u32 process, __u32 old, __u32 new)
{
	struct open_cycles *open = hash_find_or_add(&open_cycles, &process);

	for (int i = 0; open && i < MAX_OPEN_CYCLES; i++)
		if (__sync_val_compare_and_swap(&open->cycles[i], old, new) == old)
			return open->merged[i] == old;
	return false;
}

__noinline int cycle_begin(const struct thread_state *thread, __u32 label, __u64 now_ns)
{
	__u32 cycle = __sync_fetch_and_add(&last_cycle, 1) + 1;

	if (!thread)
		return 0;
	/* First, so that the record is ahead of every span that joins. */
	send_cycle(&(struct record_cycle){ record_header(RECORD_CYCLE_BEGIN, thread, now_ns), cycle,
					   label });
	replace_cycle(thread->process, 0, cycle);
	return cycle;
}

/* A time of 0 abandons the cycle. */
__noinline int cycle_end(const struct thread_state *thread, __u32 cycle, __u64 now_ns)
{
	if (!thread)
		return 0;

	bool has_merged_spans = replace_cycle(thread->process, cycle, 0);

	if (now_ns)
		send_cycle(&(struct record_cycle){ record_header(RECORD_CYCLE_END, thread, now_ns),
						   cycle, .has_merged_spans = has_merged_spans });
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

__noinline int cycle_admits_merge(__u32 process, __u32 cycle)
{
	struct open_cycles *open = bpf_map_lookup_elem(&open_cycles, &process);

	for (int i = 0; open && i < MAX_OPEN_CYCLES; i++) {
		if (open->cycles[i] != cycle)
			continue;
		/* A write each time would bounce the line between the workers' CPUs. */
		if (open->merged[i] != cycle)
			open->merged[i] = cycle;
		return true;
	}
	return false;
}
