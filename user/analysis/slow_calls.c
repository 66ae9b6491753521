#include "analysis/slow_calls.h"

struct slow_call slow_call_of(const struct event *event)
{
	struct slow_call call = {
		.thread = event->thread,
		.argument_count = MIN(event->value_count, SLOW_CALL_MAX_ARGUMENTS),
		.time_ns = event->time_ns,
		.call = event->slow_call,
	};

	for (u32 i = 0; i < call.argument_count; i++)
		call.arguments[i] = event->values[i];
	return call;
}

static int earliest_first(const void *a, const void *b)
{
	const struct slow_call *left = a, *right = b;

	return COMPARE(left->time_ns, right->time_ns);
}

static int slowest_first(const void *a, const void *b)
{
	const struct slow_call *left = a, *right = b;

	return COMPARE(right->call.duration_ns, left->call.duration_ns) ?: earliest_first(a, b);
}

static void keep_slowest(struct slow_calls *calls)
{
	vec_sort(&calls->kept, slowest_first);
	calls->kept.count = MIN(calls->kept.count, SLOW_CALLS_KEPT);
}

void slow_calls_consume(struct slow_calls *calls, const struct event *event)
{
	if (event->kind != EVENT_SLOW_CALL)
		return;
	calls->count++;
	vec_push(&calls->kept, slow_call_of(event));
	if (calls->kept.count == 2 * SLOW_CALLS_KEPT)
		keep_slowest(calls);
}

void slow_calls_finish(struct slow_calls *calls)
{
	keep_slowest(calls);
	vec_sort(&calls->kept, earliest_first);
}

void slow_calls_free(struct slow_calls *calls)
{
	vec_free(&calls->kept);
}
