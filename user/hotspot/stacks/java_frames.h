/* Turns the frames that the walker sends from one JVM into frames of the catalog. */
#pragma once

#include "capture/stacks/runtime.h"
#include "events/stream.h"
#include "hotspot/vm.h"

struct java_frames;

/* Its arguments must outlive it. Events about methods are on `main_thread`. */
struct java_frames *java_frames_new(struct vm *vm, const struct hotspot_layout *layout,
				    struct stream *stream, u32 main_thread);
void java_frames_free(struct java_frames *frames); /* Accepts nullptr. */

void java_frames_meet(struct java_frames *frames, const struct record_java_method *record);

/* These two are the hooks of a struct stack_runtime. */
u32 java_frames_add(struct java_frames *frames, u32 caller, const u64 *word);
void java_frames_annotate(struct java_frames *frames, const struct record_stack *record,
			  struct resolved_stack *resolved);

/*
 * For the words from `first` on, which were identified after classes had been unloaded. A method
 * or code that no earlier stack had may have taken the place of the real one, and loses its name.
 */
void java_frames_disown_strangers(struct java_frames *frames, struct record_stack *record,
				  u32 first);

/* Brings the counters of some methods up to date, or of all if this is the last chance. */
void java_frames_collect(struct java_frames *frames, bool is_final);
