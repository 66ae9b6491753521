/* The engine: runs a set of sources on a target, and feeds their events to a stream. */
#pragma once

#include "capture/source.h"
#include "process/command.h"
#include "process/target.h"

struct sources {
	struct source **items;
	size_t count;
	size_t capacity;
};

struct capture_settings {
	const struct target *target;
	struct command *command; /* The target's, forked but not released. Or nullptr. */
	u64 duration_ns;	 /* 0 for no limit. */
	u32 buffer_bytes;	 /* A power of two, or 0 to leave it to the sources. */
};

/* What every capture needs. Ask first, before any file is overwritten. */
bool capture_check_host(struct error *err);

/* Takes over the sources, even if it fails. When it returns, the target is being traced. */
struct capture *capture_start(const struct capture_settings *settings, struct sources *sources,
			      struct stream *stream, struct error *err);
void capture_free(struct capture *capture); /* Accepts nullptr. */

/*
 * Runs until the target ends, the time is up or capture_end() is called, and then emits the last
 * events. `tick` is called after the sources'.
 */
bool capture_run(struct capture *capture, void (*tick)(void *context, u64 now_ns), void *context,
		 struct error *err);
void capture_end(struct capture *capture);

/* After a failure: whether it came before anything was measured that is worth a report. */
bool capture_was_cancelled(const struct capture *capture);
