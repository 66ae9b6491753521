/* Where closed spans go. */
#pragma once

#include "gauges.h"
#include "operand.h"
#include "span_maps.h"

DEFINE_FRONTED_HASH(totals, struct totals_key, struct totals);

/* Spans this long are sent one by one. */
extern const volatile __u64 least_sent_ns;

extern int span_merge(struct thread_state *thread, const struct open_span *span, __u64 duration_ns);
extern int span_send(const struct thread_state *thread, const struct open_span *span,
		     __u64 duration_ns, __u32 purpose, __u64 result);

static __always_inline struct totals *totals_of(const struct thread_state *thread,
						const struct open_span *span, __u32 bucket)
{
	struct totals_key key = { thread->id, span->nest, span->worker, bucket / HISTOGRAM_STEPS };

	return fronted_find_or_add(&totals_front, &totals, &key);
}

/* Spans on other stacks can overlap their parent's end, and so add up to more than it. */
static __always_inline __u64 remainder_of(__u64 whole, __u64 part)
{
	return whole > part ? whole - part : 0;
}

static __always_inline bool is_wanted_singly(struct thread_state *thread,
					     const struct open_span *span, __u64 duration_ns)
{
	if (duration_ns >= least_sent_ns)
		return true;
	return has_cycles && span->cycle && !span_merge(thread, span, duration_ns);
}

/* Returns its enum span_purpose. */
static __always_inline __u32 span_count(const struct site *site, struct thread_state *thread,
					const struct open_span *span, __u64 duration_ns)
{
	__u32 bucket = histogram_bucket(duration_ns), purpose = 0;
	struct totals *sums = totals_of(thread, span, bucket);

	if (sums) {
		sums->sum_ns += remainder_of(duration_ns, span->recursive_ns);
		sums->self_ns += remainder_of(duration_ns, span->children_ns);
		sums->items += span->items;
		sums->probe_ns += span->probe_ns;
		if (!sums->min_ns || duration_ns < sums->min_ns)
			sums->min_ns = duration_ns;
		if (duration_ns > sums->max_ns)
			sums->max_ns = duration_ns;
		if (has_schedules && span->flags & SPAN_IS_SPLIT) {
			sums->split_ns += duration_ns;
			for (int i = 0; i < GAUGES; i++)
				sums->gauges.values[i] += span->gauges.values[i];
		}
		barrier();
		sums->steps[bucket % HISTOGRAM_STEPS]++;
	} else {
		purpose |= SPAN_FOR_TOTALS;
	}
	if (!(span->flags & SPAN_IS_CYCLE) && is_wanted_singly(thread, span, duration_ns))
		purpose |= SPAN_FOR_TIMELINE;
	if (site->slow_ns && duration_ns >= site->slow_ns)
		purpose |= SPAN_FOR_SLOW_CALL;
	return purpose;
}

/* Counts a span that has ended, and sends it on if needed. Returns whether as a slow call. */
static __always_inline bool span_report(const struct site *site, struct thread_state *thread,
					const struct open_span *span, __u64 duration_ns)
{
	__u32 purpose = span_count(site, thread, span, duration_ns);
	__u64 result = 0;

	if (purpose & SPAN_FOR_SLOW_CALL && site_read(site, OPERAND_RESULT, &result))
		purpose |= SPAN_WITH_RESULT;
	return purpose && span_send(thread, span, duration_ns, purpose, result) &&
	       purpose & SPAN_FOR_SLOW_CALL;
}

/* Counts a span whose exit never came. */
extern int span_report_abandoned(const struct thread_state *thread, const struct open_span *span);
