/*
 * Opens and closes spans.
 *
 * An open span lives in a map under its stack position rather than on a per-thread stack, so that
 * a skipped exit, a switch of stacks or a move to another thread cannot shift later pairs.
 */
#include "fresh_returns.h"
#include "operand.h"
#include "span_hit.h"
#include "span_totals.h"

/* Keeping a closed span's entry saves two map updates a call. Past this many, entries are freed. */
#define MAX_CACHED_SPANS (MAX_OPEN_SPANS / 4)
#define MAX_PHASES_BETWEEN_PARTS 16
/* MAX_URETPROBE_DEPTH: the kernel omits further return probes. */
#define MAX_TRAMPOLINES 64

__s64 cached_spans;

/* The head of the chain that the span belongs in. NULL for one that no thread owns. */
static __always_inline struct span_key *
innermost_of(const struct site *site, struct thread_state *thread, const struct hit *hit)
{
	if (site->pairing != PAIR_BY_GOROUTINE)
		return site->pairing == PAIR_BY_KEY ? NULL : &thread->innermost;

	struct span_key key = context_key(site, hit);
	struct context_state *goroutine = hash_find_or_add(&contexts, &key);

	return goroutine ? &goroutine->innermost : NULL;
}

static __always_inline bool same_span(const struct span_key *a, const struct span_key *b)
{
	return !((a->position ^ b->position) | (a->context ^ b->context) | (a->phase ^ b->phase));
}

/* The span at `key`, if it has been open since before `inner` began. */
static __always_inline struct open_span *find_around(const struct span_key *key,
						     const struct open_span *inner)
{
	struct open_span *outer = find_span(key);

	return outer && outer->start_ns && outer->start_ns <= inner->start_ns ? outer : NULL;
}

/* The operands that may stand at either end of a span. */
__noinline int span_read_operands(const struct site *site, struct open_span *span)
{
	__u64 worker = 0;

	if (!site || !span)
		return 0;
	if (site_read(site, OPERAND_WORKER, &worker))
		span->worker = (__u32)worker + 1ULL;
	site_read(site, OPERAND_ITEMS, &span->items);
	if (site_has(site, OPERAND_NAME) || site_has(site, OPERAND_GROUP))
		span->label = label_at(site, span->label);
	for (int i = 0; i < SITE_ARGUMENTS && site_has(site, OPERAND_ARGUMENT + i); i++) {
		span->arguments[i] = 0;
		operand_read(&site->operands[OPERAND_ARGUMENT + i], &span->arguments[i]);
		span->argument_count = i + 1;
	}
	return 0;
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

static __always_inline bool span_is_current(const struct open_span *span, const struct hit *hit)
{
	return span->start_ns >= hit->since_ns &&
	       (!(span->flags & SPAN_HAS_FRAME) ||
		span_frame_is_intact(span, hit->place.base + hit->place.position));
}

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

/* Half-way to the kernel's limit, asks for exits that have none. */
static __always_inline bool trampoline_fits(const struct thread_state *thread)
{
	__u32 depth = BPF_CORE_READ((struct task_struct *)bpf_get_current_task(), utask, depth);

	if (depth == MAX_TRAMPOLINES / 2) {
		send_alarm(RECORD_TOO_DEEP, thread);
		thread_hold();
	}
	return depth < MAX_TRAMPOLINES;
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
	span->return_address = place->coming_return ?: read_user_word(frame);
}

/* Whether an open span's own call can have led to this hit on its entry. */
static __always_inline bool may_lead_back(const struct site *site, const struct hit *hit)
{
	return site->flags & (SITE_LOOPS | SITE_REENTERS | SITE_TRAMPOLINE) ||
	       (site->flags & SITE_TAIL_TRAMPOLINE &&
		is_trampoline(read_user_word(hit->key.position)));
}

/* Ends the span that is still open where a hit would begin one. False if it is the same call. */
__noinline int span_make_way(const struct site *site, struct thread_state *thread,
			     const struct hit *hit)
{
	if (!site || !thread || !hit)
		return false;

	struct open_span *span = find_span(&hit->key);

	if (!span || !span->start_ns)
		return true;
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

/* The hit's place in the map, or NULL if there is no room. */
static __always_inline struct open_span *claim_span(const struct site *site, const struct hit *hit)
{
	/* The user's keys seldom come twice, and may come on two threads at once. */
	struct open_span *span =
		site->pairing == PAIR_BY_KEY
			? hash_find_or_add(&open_spans, copy_of(hit->key))
			: fronted_find_or_add(&open_spans_front, &open_spans, &hit->key);

	if (!span) {
		count_lost_event();
		return NULL;
	}
	if (!span->label && span->flags != SPAN_CACHED && site->pairing != PAIR_BY_KEY &&
	    cached_spans < MAX_CACHED_SPANS) {
		__sync_fetch_and_add(&cached_spans, 1);
		span->flags = SPAN_CACHED;
	}
	return span;
}

/* Whether the hit only carries on the call that its phase is timing. A later one is recursion. */
__noinline int span_continues(const struct site *site, struct thread_state *thread,
			      const struct hit *hit)
{
	if (!site || !thread || !hit)
		return false;

	const struct span_key *innermost = innermost_of(site, thread, hit);
	struct span_key key = innermost ? *innermost : (struct span_key){};

	if (!key.phase || !span_find_enclosing(&key, &hit->place))
		return false;

	struct open_span *span = find_span(&key);

	/* Other phases may time the same two functions. */
	for (int i = 0; i < MAX_PHASES_BETWEEN_PARTS && span && key.phase != site->phase; i++) {
		key = span->parent;
		span = find_span(&key);
	}
	if (!span || key.phase != site->phase || span->flags & SPAN_CONTINUED ||
	    span->start_ns < hit->since_ns)
		return false;
	span->flags |= SPAN_CONTINUED;
	if (site->flags & SITE_TRAMPOLINE)
		trampoline_fits(thread);
	return true;
}

/* Returns whether an open span is in the way. */
__noinline int span_enter(const struct site *site, struct thread_state *thread,
			  const struct hit *hit)
{
	if (!site || !thread || !hit)
		return 0;

	struct open_span *span = claim_span(site, hit);

	if (!span || span->start_ns)
		return span != NULL;
	if (site_has(site, OPERAND_FILTER) && !site_filter_passes(site)) {
		if (!(span->flags & SPAN_CACHED))
			bpf_map_delete_elem(&open_spans, copy_of(hit->key));
		return 0;
	}

	struct span_key *innermost = innermost_of(site, thread, hit);
	__u32 previous_label = span->label;

	span->flags &= SPAN_CACHED;
	if (site->flags & SITE_CONTINUES)
		span->flags |= SPAN_CONTINUED;
	span->thread = thread->id;
	span->label = site->phase;
	span->children_ns = span->recursive_ns = span->worker = span->items = 0;
	if (site->operand_mask)
		span_read_operands(site, span);
	span_nest(span, innermost, &hit->place, previous_label);
	if (site->pairing == PAIR_BY_FRAME || site->pairing == PAIR_BY_GOROUTINE)
		span_watch_frame(site, thread, span, &hit->place);
	if (has_cycles && !span->cycle)
		span->cycle = cycle_newest(thread->process);
	if (innermost)
		*innermost = hit->key;

	/* A goroutine, or a pair with a key, does not stay on its thread. */
	if (has_schedules && site->pairing != PAIR_BY_GOROUTINE && site->pairing != PAIR_BY_KEY &&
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
	return 0;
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

/* Whether an exit site with a handover has anything to end in this span. */
__noinline int span_passes_handover(const struct site *site, struct open_span *span)
{
	if (!site || !span)
		return false;

	__s64 distance = span->return_address - register_read(REG_IP);
	bool is_listed = false;

	for (__u32 i = 0; i < SITE_RETURNS && i < site->return_count && !is_listed; i++)
		is_listed = site->returns[i] == distance;
	if (site->handover != HANDOVER_AT_JUMP)
		return is_listed;
	if (is_listed)
		span->flags |= SPAN_HANDED_OVER;
	return !is_listed;
}

__noinline int span_exit(const struct site *site, struct thread_state *thread, struct hit *hit)
{
	__u64 now_ns = bpf_ktime_get_ns();

	if (!site || !thread || !hit)
		return 0;

	struct open_span *span = find_span(&hit->key);

	if (site->flags & SITE_AT_TRAMPOLINE)
		note_return_at_trampoline();
	if (!span || !span->start_ns || (site->handover && !span_passes_handover(site, span)))
		return 0;

	/* Only a return leads to these, so they prove the frame, which has already gone. */
	bool returned = site->flags & (SITE_AT_TRAMPOLINE | SITE_IN_CALLER);

	if (site->handover == HANDOVER_AT_CALL ||
	    (returned ? span->start_ns < hit->since_ns : !span_is_current(span, hit))) {
		span_report_abandoned(thread, span);
		span_discard(thread, span);
	} else if (site_has(site, OPERAND_FILTER) && !site_filter_passes(site)) {
		span_discard(thread, span);
	} else {
		if (site->operand_mask) {
			__u32 entry_label = span->label;

			span_read_operands(site, span);
			if (span->label != entry_label)
				span->nest = nest_inside(span->parent_nest, span->label);
		}
		credit_tail_callee(span, thread, hit, now_ns);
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
	return 0;
}
