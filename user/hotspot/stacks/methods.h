/* The Java methods that stacks have shown: their names, lines and counters. */
#pragma once

#include "events/stream.h"
#include "hotspot/method.h"

struct methods;

/* Events are on `main_thread`. */
struct methods *methods_new(struct vm *vm, const struct method_layout *layout,
			    struct stream *stream, u32 main_thread);
void methods_free(struct methods *methods); /* Accepts nullptr. */

/* A Method, and what method_identity() said of it while it was in use. */
struct method_key {
	u64 address;
	u64 identity;
};

/* For a Method that is in use now. */
struct method_key methods_key(const struct methods *methods, u64 address);

/* Reads a method that is about to be in a stack. If it has gone, these names are all it has. */
void methods_meet(struct methods *methods, struct method_key key,
		  const char *const names[METHOD_PARTS]);

bool methods_has_met(const struct methods *methods, struct method_key key);

constexpr u32 NO_BCI = UINT32_MAX;

/*
 * The frame of a place in a method, or 0 if the method went before we saw it. A native method's
 * frame is of that kind, whatever `kind` is.
 */
u32 methods_frame(struct methods *methods, struct method_key key, enum frame_kind kind, u32 bci);

/* Emits the counters that have changed, of the next `count` methods in turn. */
void methods_emit_counters(struct methods *methods, size_t count);

/* Keeps memory bounded in a JVM that goes on loading classes. */
void methods_trim(struct methods *methods);
