/* Saves a stream of events to a file, and replays one. */
#pragma once

#include "events/stream.h"
#include "util/error.h"

struct recording_writer;

/* Adds itself to the stream's sinks. A definition is written when an event first needs it. */
struct recording_writer *recording_create(const char *path, struct stream *stream,
					  struct error *err);
/* Writes the events so far as a chunk. After a failure, later events are dropped. */
bool recording_flush(struct recording_writer *writer, struct error *err);
/* Flushes, and frees the writer even if that fails. Accepts nullptr. */
bool recording_close(struct recording_writer *writer, struct error *err);

enum recording_state {
	RECORDING_WHOLE,
	RECORDING_CUT_SHORT,  /* Its events were emitted, and then a NOTE that says so. */
	RECORDING_DAMAGED,    /* Likewise, up to the damage. */
	RECORDING_UNREADABLE, /* There is nothing to report. */
};

/*
 * Emits a recording's events into the stream, which may already hold others. `err` describes
 * every state but RECORDING_WHOLE. The path "-" is standard input.
 */
enum recording_state recording_replay(const char *path, struct stream *stream, struct error *err);
