#include "capture/spans/slow_spans.h"

#include "capture/stacks/stacks.h"
#include "spans.h"

struct slow_span {
	struct record_span record;
	u32 thread; /* In the catalog. */
};

static const struct resolved_stack no_callers = { .end = STACK_UNREADABLE };

static void emit(struct capture *capture, const struct slow_span *slow,
		 struct resolved_stack callers)
{
	const struct record_span *span = &slow->record;

	stream_emit(capture_stream(capture), &(struct event){
		.kind = EVENT_SLOW_CALL,
		.thread = slow->thread,
		.time_ns = span->header.time_ns,
		.slow_call = {
			.nest = capture_nest_id(capture, span->nest),
			.duration_ns = span->duration_ns,
			.result = span->result,
			.stack = callers.stack,
			.end = callers.end,
			.flags = span->purpose & SPAN_WITH_RESULT ? SLOW_CALL_HAS_RESULT : 0,
		},
		.values = span->arguments,
		.value_count = span->argument_count,
	});
}

/* Of one thread, or of all for thread 0. */
static void emit_ended(struct slow_spans *waiting, struct capture *capture, u32 thread,
		       u64 before_ns, struct resolved_stack callers)
{
	size_t kept = 0;

	vec_each(slow, waiting) {
		const struct record_span *span = &slow->record;

		if ((!thread || span->header.thread == thread) &&
		    span->header.time_ns + span->duration_ns < before_ns)
			emit(capture, slow, callers);
		else
			waiting->items[kept++] = *slow;
	}
	waiting->count = kept;
}

void slow_spans_record(struct slow_spans *waiting, struct capture *capture, struct thread *thread,
		       const struct record_header *record)
{
	const struct record_span *span = (const struct record_span *)record;
	/*
	 * Calls that end at one instruction share their callers, and end within this of each other.
	 */
	const u64 one_hit_ns = 50000;

	if (record->kind == RECORD_CALLERS && thread) {
		emit_ended(waiting, capture, thread->id, UINT64_MAX,
			   stacks_resolve(capture_stacks(capture), thread, record));
	} else if (record->kind == RECORD_SPAN && span->purpose & SPAN_FOR_SLOW_CALL) {
		emit_ended(waiting, capture, record->thread,
			   record->time_ns + span->duration_ns - one_hit_ns, no_callers);
		vec_push(waiting, (struct slow_span){ *span, capture_thread_id(capture, thread) });
	}
}

void slow_spans_flush(struct slow_spans *waiting, struct capture *capture, u64 before_ns)
{
	emit_ended(waiting, capture, 0, before_ns, no_callers);
}
