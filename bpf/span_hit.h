/* What the probe handler tells the functions that open and close spans. */
#pragma once

#include "span_maps.h"
#include "stack_walker.h"

/* One site's view of a hit. */
struct hit {
	__u64 sp;
	__u64 goroutine;
	__u64 since_ns;
	__u32 site;
	__u32 attachment;
	struct span_key key;
	struct stack_place place;
	/* One more than the enum stack_origin of the callers that a slow call wants sent. */
	__u32 callers;
	__u32 flags;
};

static inline bool send_alarm(enum record_kind kind, const struct thread_state *thread)
{
	struct record_header record = record_header(kind, thread, bpf_ktime_get_ns());

	return ring_send(&record, sizeof(record), SEND_VITAL_NOW);
}

/* Where the goroutine's, or the thread's pair's, state is kept. */
static __always_inline struct span_key context_key(const struct site *site, const struct hit *hit)
{
	return (struct span_key){
		.process = hit->key.process,
		.phase = site->pairing == PAIR_BY_THREAD ? site->phase : 0,
		.context = hit->key.context,
	};
}

/* In spans.bpf.c. */
extern int span_continues(const struct site *site, struct thread_state *thread,
			  const struct hit *hit);
extern int span_enter(const struct site *site, struct thread_state *thread, const struct hit *hit);
extern int span_make_way(const struct site *site, struct thread_state *thread,
			 const struct hit *hit);
extern int span_exit(const struct site *site, struct thread_state *thread, struct hit *hit);
