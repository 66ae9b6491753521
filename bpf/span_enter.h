/*
 * Opens spans.
 *
 * An open span lives in a map under its stack position rather than on a per-thread stack, so that
 * a skipped exit, a switch of stacks or a move to another thread cannot shift later pairs.
 */
#pragma once

#include "span_exit.h"

/* Keeping a closed span's entry saves two map updates a call. Past this many, entries are freed. */
constexpr int MAX_CACHED_SPANS = MAX_OPEN_SPANS / 4;

extern __s64 cached_spans;

/* Sets the span's parent, nest and cycle from the chain that `innermost` heads. */
static __always_inline void span_nest(struct open_span *span, const struct span_key *innermost,
				      const struct stack_place *place, __u32 previous_label)
{
	/* A copy, as the search may pass through this very span. */
	struct span_key key = innermost ? *innermost : (struct span_key){};

	if (key.phase)
		span_find_enclosing(&key, place);
	span->parent = key;
	span->recurses_in.phase = 0;

	const struct open_span *parent = find_span(&key);
	__u64 label_bit = 1ULL << span->label % 64;

	span->open_labels = label_bit | (parent ? parent->open_labels : 0);
	span->cycle = parent ? parent->cycle : 0;
	if (parent && parent->open_labels & label_bit && span_find_label(&key, span->label)) {
		const struct open_span *same = find_span(&key);

		if (same) {
			span->recurses_in = key;
			span->parent_nest = same->parent_nest;
			span->nest = same->nest;
			return;
		}
	}

	__u32 parent_nest = parent ? parent->nest : 0;

	/* The frame's previous call mostly had the same place. */
	if (span->label != previous_label || span->parent_nest != parent_nest) {
		span->parent_nest = parent_nest;
		span->nest = nest_inside(parent_nest, span->label);
	}
}

static __always_inline void span_watch_frame(const struct site *site,
					     const struct thread_state *thread,
					     struct open_span *span,
					     const struct stack_place *place)
{
	__u64 frame = place->base + place->position;

	if (site->flags & (SITE_TRAMPOLINE | SITE_TAIL_TRAMPOLINE))
		note_return_at_entry(frame);
	span->flags |= SPAN_HAS_FRAME;
	span->return_address = 0;
	if (site->flags & (SITE_TRAMPOLINE | SITE_TAIL_TRAMPOLINE) && span->parent.phase &&
	    !trampoline_fits(thread))
		span->flags |= SPAN_UNWATCHED;
	else if (site->flags & SITE_TRAMPOLINE && !site->next)
		return;
	/* A further phase at this site looks for its parent before the trampoline is in place. */
	span->return_address = place->coming_return ?: copy_user_word(frame);
}

/* Whether an open span's own call can have led to this hit on its entry. */
static __always_inline bool may_lead_back(const struct site *site, const struct hit *hit)
{
	return site->flags & (SITE_LOOPS | SITE_REENTERS | SITE_TRAMPOLINE) ||
	       (site->flags & SITE_TAIL_TRAMPOLINE &&
		is_trampoline(read_user_word(hit->key.position)));
}

/* Ends the span that is still open where a hit would begin one. False if it is the same call. */
static __always_inline bool span_make_way(const struct site *site, struct thread_state *thread,
					  struct open_span *span, const struct hit *hit)
{
	if ((span->flags & SPAN_HANDED_OVER || may_lead_back(site, hit)) &&
	    span_is_current(span, hit) && !(span->flags & SPAN_UNWATCHED)) {
		if (site->flags & SITE_LOOPS)
			return false;
		span_finish(site, thread, span, bpf_ktime_get_ns());
	} else {
		span_report_abandoned(thread, span);
		span_discard(thread, span);
	}
	return true;
}

/* The hit's place in the map, or nullptr if there is no room. */
static __always_inline struct open_span *claim_span(const struct site *site, const struct hit *hit)
{
	/* The user's keys seldom come twice, and may come on two threads at once. */
	struct open_span *span =
		pairs_by_key(site) ? hash_find_or_add(&open_spans, copy_of(hit->key))
				   : fronted_find_or_add(&open_spans_front, &open_spans, &hit->key);

	if (!span) {
		count_lost_event();
		return nullptr;
	}
	if (!span->label && span->flags != SPAN_CACHED && !pairs_by_key(site) &&
	    cached_spans < MAX_CACHED_SPANS) {
		__sync_fetch_and_add(&cached_spans, 1);
		span->flags = SPAN_CACHED;
	}
	return span;
}

static __always_inline void span_enter(const struct site *site, struct thread_state *thread,
				       const struct hit *hit)
{
	struct open_span *span = claim_span(site, hit);

	if (!span || (span->start_ns && !span_make_way(site, thread, span, hit)))
		return;
	if (is_filtered_out(site)) {
		if (!(span->flags & SPAN_CACHED))
			bpf_map_delete_elem(&open_spans, copy_of(hit->key));
		return;
	}

	struct span_key *innermost = innermost_of(site, thread, hit);
	__u32 previous_label = span->label;

	span->flags &= SPAN_CACHED;
	if (site->flags & SITE_CONTINUES)
		span->flags |= SPAN_CONTINUED;
	span->thread = thread->id;
	span->label = site->phase;
	span->probe_ns = site->cost_ns;
	thread->passed_ns = 0;
	span->children_ns = span->recursive_ns = span->worker = span->items = 0;
	if (has_operands(site))
		span_read_operands(site, span);
	span_nest(span, innermost, &hit->place, previous_label);
	if (!pairs_by_key(site) && !pairs_by_thread(site))
		span_watch_frame(site, thread, span, &hit->place);
	if (has_cycles && !span->cycle)
		span->cycle = cycle_newest(thread->process);
	if (innermost)
		*innermost = hit->key;

	/* A goroutine, or a pair with a key, does not stay on its thread. */
	if (has_schedules && site->pairing != PAIR_BY_GOROUTINE && !pairs_by_key(site) &&
	    !span->recurses_in.phase) {
		span->flags |= SPAN_IS_SPLIT;
		span->gauges = (struct gauges){};
		gauges_advance(&span->gauges);
	}

	/* Last, so that the span holds as little of our own time as it can. */
	span->start_ns = bpf_ktime_get_ns();
	if (has_cycles && site->flags & SITE_IS_CYCLE && !span->recurses_in.phase) {
		span->flags |= SPAN_IS_CYCLE;
		span->cycle = cycle_begin(thread, span->label, span->start_ns);
	}
}
