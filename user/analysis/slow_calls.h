/* The calls that passed their threshold. Only the slowest are kept, so that memory stays flat. */
#pragma once

#include "events/event.h"
#include "util/vec.h"

constexpr int SLOW_CALLS_KEPT = 10000;
constexpr int SLOW_CALL_MAX_ARGUMENTS = 12;

struct slow_call {
	u32 thread;
	u32 argument_count;
	u64 time_ns;
	struct event_slow_call call;
	u64 arguments[SLOW_CALL_MAX_ARGUMENTS];
};

struct slow_calls {
	VEC(struct slow_call) kept; /* In order of time. */
	u64 count;		    /* Kept or not. */
};

struct slow_call slow_call_of(const struct event *event);

void slow_calls_consume(struct slow_calls *calls, const struct event *event);
void slow_calls_finish(struct slow_calls *calls);
void slow_calls_free(struct slow_calls *calls);
