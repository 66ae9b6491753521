/* Joins a slow call's record with that of its callers, which follows it, into a SLOW_CALL. */
#pragma once

#include "capture/source.h"

/* Those that wait for their callers. All zeroes is none. */
struct slow_spans {
	struct slow_span *items;
	size_t count;
	size_t capacity;
};

/* Ignores records of other kinds. */
void slow_spans_record(struct slow_spans *waiting, struct capture *capture, struct thread *thread,
		       const struct record_header *record);

/* Emits the calls that ended before this time, whose callers must have been lost. */
void slow_spans_flush(struct slow_spans *waiting, struct capture *capture, u64 before_ns);
