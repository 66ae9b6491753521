/* What the probe handler tells the functions that open and close spans. */
#pragma once

#include "operand.h"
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

/* False if every phase is a plain function, which spares the verifier many paths. */
extern const volatile bool has_attributes;

static __always_inline bool has_operands(const struct site *site)
{
	return has_attributes && site->operand_mask;
}

static __always_inline bool is_filtered_out(const struct site *site)
{
	return has_attributes && site_has(site, OPERAND_FILTER) && !site_filter_passes(site);
}

static __always_inline bool pairs_by_key(const struct site *site)
{
	return has_attributes && site->pairing == PAIR_BY_KEY;
}

static __always_inline bool pairs_by_thread(const struct site *site)
{
	return has_attributes && site->pairing == PAIR_BY_THREAD;
}

/* As read_user_word(), and quicker, but only a program that may sleep can use it. */
static __always_inline __u64 copy_user_word(__u64 address)
{
	__u64 word = 0;

	bpf_copy_from_user(&word, sizeof(word), (void *)address);
	return word;
}

static inline bool send_alarm(enum record_kind kind, const struct thread_state *thread)
{
	struct record_header record = record_header(kind, thread, bpf_ktime_get_ns());

	return ring_send(&record, sizeof(record), SEND_VITAL_NOW);
}

/* The head of the chain that the span belongs in. nullptr for one that no thread owns. */
static __always_inline struct span_key *
innermost_of(const struct site *site, struct thread_state *thread, const struct hit *hit)
{
	if (site->pairing != PAIR_BY_GOROUTINE)
		return pairs_by_key(site) ? nullptr : &thread->innermost;

	struct span_key key = { .process = hit->key.process, .context = hit->key.context };

	return fronted_find_or_add(&goroutines_front, &goroutines, &key);
}

static __always_inline bool same_span(const struct span_key *a, const struct span_key *b)
{
	return !((a->position ^ b->position) | (a->context ^ b->context) | (a->phase ^ b->phase));
}

static __always_inline bool span_is_current(const struct open_span *span, const struct hit *hit)
{
	return span->start_ns >= hit->since_ns &&
	       (!(span->flags & SPAN_HAS_FRAME) ||
		span_frame_is_intact(span, hit->place.base + hit->place.position));
}

/* In span_rare_steps.bpf.c. */
extern int span_read_operands(const struct site *site, struct open_span *span);
extern int trampoline_fits(const struct thread_state *thread);
extern int span_continues(const struct site *site, struct thread_state *thread,
			  const struct hit *hit);
extern int span_passes_handover(const struct site *site, struct open_span *span);
