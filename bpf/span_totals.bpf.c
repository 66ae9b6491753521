#include "span_totals.h"

DEFINE_HASH(merged_spans, struct merged_key, struct merged_spans, 1);

const volatile __u64 least_sent_ns;

__noinline int span_send(const struct thread_state *thread, const struct open_span *span,
			 __u64 duration_ns, __u32 purpose, __u64 result)
{
	if (!thread || !span)
		return false;

	struct record_span record = {
		.header = record_header(RECORD_SPAN, thread, span->start_ns),
		.nest = span->nest,
		.cycle = span->cycle,
		.purpose = purpose,
		.worker = span->worker,
		.duration_ns = duration_ns,
		.recursive_ns = duration_ns - remainder_of(duration_ns, span->recursive_ns),
		.self_ns = remainder_of(duration_ns, span->children_ns),
		.items = span->items,
		.faults = span->flags & SPAN_IS_SPLIT ? span->gauges.values[GAUGE_FAULTS] : 0,
	};
	__u64 size = offsetof(struct record_span, result);

	if (purpose & SPAN_FOR_SLOW_CALL) {
		record.result = result;
		record.argument_count = span->argument_count;
		__builtin_memcpy(record.arguments, span->arguments, sizeof(record.arguments));
		size = sizeof(record);
	}
	if (ring_send(&record, size, SEND_BULK))
		return true;
	count_lost_event();
	return false;
}

/* User space takes a cycle's entries at its end, so only an open cycle's spans may go there. */
__noinline int span_merge(struct thread_state *thread, const struct open_span *span,
			  __u64 duration_ns)
{
	if (!thread || !span)
		return false;
	thread->cycle_spans = thread->cycle == span->cycle ? thread->cycle_spans + 1 : 1;
	thread->cycle = span->cycle;
	if (thread->cycle_spans <= MAX_SINGLE_SPANS ||
	    !cycle_admits_merge(thread->process, span->cycle))
		return false;

	struct merged_key key = { thread->id, span->nest, span->worker, span->cycle };
	struct merged_spans *merged = hash_find_or_add(&merged_spans, &key);

	if (!merged)
		return false;
	if (!merged->count || span->start_ns < merged->start_ns)
		merged->start_ns = span->start_ns;
	merged->end_ns = span->start_ns + duration_ns;
	merged->sum_ns += remainder_of(duration_ns, span->recursive_ns);
	merged->self_ns += remainder_of(duration_ns, span->children_ns);
	merged->items += span->items;
	merged->count++;
	return true;
}

__noinline int span_report_abandoned(const struct thread_state *thread,
				     const struct open_span *span)
{
	if (!thread || !span)
		return 0;

	struct totals *sums = totals_of(thread, span, 0);

	if (!sums)
		count_lost_event();
	else if (span->flags & SPAN_UNWATCHED)
		sums->untimed++;
	else
		sums->unfinished++;
	return 0;
}
