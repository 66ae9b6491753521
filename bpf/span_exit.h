/* Closes spans. */
#pragma once

#include "fresh_returns.h"
#include "span_hit.h"
#include "span_totals.h"

/* The span at `key`, if it has been open since before `inner` began. */
static __always_inline struct open_span *find_around(const struct span_key *key,
						     const struct open_span *inner)
{
	struct open_span *outer = find_span(key);

	return outer && outer->start_ns && outer->start_ns <= inner->start_ns ? outer : nullptr;
}

/* Returns whether it was sent as a slow call. */
static __always_inline bool span_finish(const struct site *site, struct thread_state *thread,
					struct open_span *span, __u64 now_ns)
{
	/* Clocks of two CPUs can disagree by a little, and 0 would read as no minimum. */
	__u64 duration_ns = now_ns > span->start_ns ? now_ns - span->start_ns : 1;
	struct open_span *outer = find_around(&span->parent, span);

	if (outer)
		outer->children_ns += duration_ns;
	outer = find_around(&span->recurses_in, span);
	if (outer)
		outer->recursive_ns += duration_ns;

	if (has_schedules && span->thread != thread->id)
		span->flags &= ~SPAN_IS_SPLIT;
	if (has_schedules && span->flags & SPAN_IS_SPLIT)
		gauges_advance(&span->gauges);

	bool is_slow = span_report(site, thread, span, duration_ns);

	if (has_cycles && span->flags & SPAN_IS_CYCLE)
		cycle_end(thread, span->cycle, now_ns);
	span->start_ns = 0;
	return is_slow;
}

static __always_inline void span_discard(const struct thread_state *thread, struct open_span *span)
{
	if (has_cycles && span->flags & SPAN_IS_CYCLE)
		cycle_end(thread, span->cycle, 0);
	span->start_ns = 0;
}

/* A function can end at one instruction with the last that it calls, and either may be first. */
static __always_inline void credit_tail_callee(struct open_span *span,
					       const struct thread_state *thread,
					       const struct hit *hit, __u64 now_ns)
{
	if (same_span(&thread->innermost, &hit->key))
		return;

	const struct open_span *callee = find_span(&thread->innermost);

	if (callee && callee->start_ns > span->start_ns && same_span(&callee->parent, &hit->key) &&
	    (thread->innermost.position == hit->key.position || callee->flags & SPAN_HANDED_OVER))
		span->children_ns += now_ns - callee->start_ns;
}

static __always_inline void span_exit(const struct site *site, struct thread_state *thread,
				      struct hit *hit)
{
	__u64 now_ns = bpf_ktime_get_ns();
	struct open_span *span = find_span(&hit->key);

	if (site->flags & SITE_AT_TRAMPOLINE)
		note_return_at_trampoline();
	if (!span || !span->start_ns || (site->handover && !span_passes_handover(site, span)))
		return;

	/* Only a return leads to these, so they prove the frame, which has already gone. */
	bool returned = site->flags & (SITE_AT_TRAMPOLINE | SITE_IN_CALLER);

	if (site->handover == HANDOVER_AT_CALL ||
	    (returned || site->follows_entry ? span->start_ns < hit->since_ns
					     : !span_is_current(span, hit))) {
		span_report_abandoned(thread, span);
		span_discard(thread, span);
	} else if (is_filtered_out(site)) {
		span_discard(thread, span);
	} else {
		if (has_operands(site)) {
			__u32 entry_label = span->label;

			span_read_operands(site, span);
			if (span->label != entry_label)
				span->nest = nest_inside(span->parent_nest, span->label);
		}
		credit_tail_callee(span, thread, hit, now_ns);
		span->probe_ns += thread->passed_ns + site->cost_ns;
		thread->passed_ns = 0;
		returned |= site->handover == HANDOVER_AT_RETURN;
		if (span_finish(site, thread, span, now_ns))
			hit->callers = 1 + (returned			   ? STACK_FROM_RETURN
					    : span->flags & SPAN_HAS_FRAME ? STACK_FROM_CALLEE
									   : STACK_FROM_USER);
	}

	struct span_key *innermost = innermost_of(site, thread, hit);

	if (innermost && same_span(innermost, &hit->key))
		*innermost = span->parent;
	if (!(span->flags & SPAN_CACHED))
		bpf_map_delete_elem(&open_spans, copy_of(hit->key));
}
