/* Carries events from a capture or a recording to whatever consumes them. */
#pragma once

#include "events/catalog.h"
#include "util/vec.h"

struct sink {
	void (*consume)(void *self, const struct event *event);
	void *self;
};

struct stream {
	struct catalog *catalog;
	VEC(struct sink) sinks;
};

struct stream *stream_new(void);
void stream_free(struct stream *stream); /* Accepts nullptr. Frees the catalog, not the sinks. */

void stream_add_sink(struct stream *stream, struct sink sink);
void stream_emit(struct stream *stream, const struct event *event);

/* Emits a NOTE, timed now. */
void stream_note(struct stream *stream, const char *format, ...) PRINTF_LIKE(2);
