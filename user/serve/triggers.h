/* Writes the window to a file when something is slow, and keeps those files within a budget. */
#pragma once

#include "serve/window.h"

struct trigger_settings {
	const char *directory;
	u64 budget_bytes;
	u64 slow_pause_ns; /* 0 for none. Any SLOW_CALL is a trigger. */
};

struct triggers;

/* Makes the directory if need be, and adds itself to the stream's sinks. */
struct triggers *triggers_new(const struct trigger_settings *settings, struct stream *stream,
			      struct window *window, struct error *err);
void triggers_free(struct triggers *triggers); /* Accepts nullptr. */

/* Asks for a recording as soon as the events so far are in. */
void triggers_request(struct triggers *triggers);

/* Whether a recording is to be written by this time. */
bool triggers_due(const struct triggers *triggers, u64 now_ns);
/* Returns the file's path, which the caller frees, or nullptr. */
char *triggers_write(struct triggers *triggers, struct error *err);
