/*
 * Hears of new code mappings from the kernel, on a thread of its own. That thread opens each file
 * at once, since a short-lived process may delete it, and be gone, while the engine is busy.
 */
#pragma once

#include "process/objects.h"

enum mapping_change_kind {
	MAPPING_ADDED,
	MAPPING_EXEC_BEGAN, /* Mappings from here on are the next program's. */
	MAPPING_CHANGES_LOST,
};

struct mapping_change {
	enum mapping_change_kind kind;
	u32 pid;
	u64 time_ns;
	/* For MAPPING_ADDED. The receiver owns both. */
	struct mapping mapping;
	struct mapped_file *unopened; /* Set in place of `mapping` if the process was not traced. */
};

struct mapping_watch;

/* `is_traced` runs on the watch's thread. */
struct mapping_watch *mapping_watch_start(struct objects *objects,
					  bool (*is_traced)(void *context, u32 pid), void *context,
					  struct error *err);
void mapping_watch_free(struct mapping_watch *watch); /* Accepts nullptr. */

/* Readable when a traced process has changes waiting. */
int mapping_watch_fd(const struct mapping_watch *watch);

/* Hands over, in order, every change up to a time that has passed. */
void mapping_watch_deliver(struct mapping_watch *watch, u64 until_ns,
			   void (*receive)(void *context, struct mapping_change *change),
			   void *context);
