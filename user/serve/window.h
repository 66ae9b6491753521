/*
 * The flight recorder: the last stretch of events, in bounded memory. It is a queue of small
 * recordings that each stand alone, so that dropping the oldest frees all that it referred to.
 */
#pragma once

#include "events/stream.h"
#include "util/error.h"

struct window_limits {
	u64 length_ns;
	u64 bytes; /* A busier stream makes for a shorter window. */
};

struct window;

/* Adds itself to the stream's sinks. */
struct window *window_new(struct stream *stream, struct window_limits limits);
void window_free(struct window *window); /* Accepts nullptr. */

/* Call it a few times a second. It fails if events could not be kept. */
bool window_tick(struct window *window, u64 now_ns, struct error *err);
/* After this, nothing in the window refers to the stream's catalog, until the next event. */
void window_seal(struct window *window);

struct period {
	u64 since_ns, until_ns;
};

constexpr struct period WHOLE_WINDOW = { 0, UINT64_MAX };

/* Emits the events of a period, as far as they are kept, as a whole capture of their own. */
bool window_replay(struct window *window, struct period period, struct stream *into,
		   struct error *err);
