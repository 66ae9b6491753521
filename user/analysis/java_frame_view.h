/* The Java frames of a profile, with what a compilation policy would look at in each. */
#pragma once

#include "analysis/profile.h"

constexpr int JAVA_STACKS_KEPT = 10;

/* Where a frame stands in its stack. */
struct java_place {
	u32 frame;
	u32 number;   /* Among the Java frames, from 0 at the top. */
	s32 distance; /* The interpreted frames from the top through this one, less one. */
};

enum {
	JAVA_KINDS = FRAME_JAVA_NATIVE - FRAME_JAVA_INTERPRETED + 1
};

struct java_method {
	u32 process;
	u32 frame; /* Any of its frames. */
	bool has_counters;
	struct event_method_counters counters;
	u64 c1_bytes, c2_bytes, compiled_bytes; /* Of its latest code of that kind, and of any. */

	/*
	 * Samples in its own code, by enum frame_kind from FRAME_JAVA_INTERPRETED on. One in
	 * inlined code counts for the inlined method, and again for the one that was compiled.
	 */
	u64 self[JAVA_KINDS];
	u64 total;		   /* Samples with it anywhere in the stack. */
	struct java_place hottest; /* Its top frame in the hottest of those stacks. */
	size_t last_stack;
};

struct java_stack {
	u32 process;
	u32 stack; /* From its top Java frame. */
	u64 samples;
	u64 own_samples; /* Those with nothing but stubs above that frame. */
	size_t position;
};

struct frame_view {
	VEC(struct java_method) methods;
	VEC(u32) hottest_methods;      /* Those that were sampled, by their own samples. */
	VEC(struct java_stack) stacks; /* The most samples first. */
	u64 samples;		       /* That have a Java frame. */

	const struct catalog *catalog;
	struct table by_name;
};

void frame_view_init(struct frame_view *view, const struct catalog *catalog);
void frame_view_consume(struct frame_view *view, const struct event *event);
/* After profile_finish(). */
void frame_view_finish(struct frame_view *view, const struct profile *profile);
void frame_view_free(struct frame_view *view);

/* Steps down a stack's Java frames. Begin with { stack }. */
struct java_cursor {
	u32 rest;
	u32 frames, interpreted;
	struct java_place place;
};

bool java_cursor_next(struct java_cursor *cursor, const struct catalog *catalog);

/* For a frame of one of the view's stacks. */
const struct java_method *frame_view_method(const struct frame_view *view, u32 process, u32 frame);

static inline u64 java_method_samples(const struct java_method *method, enum frame_kind kind)
{
	return method->self[kind - FRAME_JAVA_INTERPRETED];
}

/* Its instruction bytes if the frame is compiled, else its bytecode bytes. 0 if unknown. */
u64 java_frame_cost(const struct java_method *method, enum frame_kind kind);

/* "interpreted", "c1", "c2", "inlined", "deoptimised" or "native". nullptr for any other frame. */
const char *java_kind_name(u64 kind);
