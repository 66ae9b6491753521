/* The mapped files that we hold open. objects_open() may run on any thread; the rest on one. */
#pragma once

#include "process/process.h"

/* An executable mapping, as the kernel describes it. */
struct mapped_file {
	u64 start;
	u64 end;
	u64 offset;
	u64 device;
	u64 inode;
	const char *path;
};

struct objects;

struct objects *objects_new(void);
void objects_free(struct objects *objects); /* Accepts nullptr. */

/*
 * The mapping, with a reference to the very file that the thread maps, whatever its path leads to
 * by now. Once the thread is gone, that is looked for under the root of `relative` (a pid, or 0),
 * under ours, and among the files we hold.
 */
struct mapping objects_open(struct objects *objects, u32 tid, u32 relative,
			    const struct mapped_file *file);

/* Both accept nullptr. */
void object_hold(struct object *object);
void object_release(struct object *object);

/* Closes the files that nothing has mapped for a while, each after calling `closing`. */
void objects_evict(struct objects *objects, u64 now_ns,
		   void (*closing)(void *context, struct object *object), void *context);
