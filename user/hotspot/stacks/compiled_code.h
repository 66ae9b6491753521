/* Turns a place in compiled code into the methods that are running there, inlined ones too. */
#pragma once

#include "hotspot/stacks/methods.h"

#include "hotspot_walk.h"

struct compiled_code;

/* Its arguments must outlive it. Events are on `main_thread`. */
struct compiled_code *compiled_code_new(struct vm *vm, const struct blob_layout *layout,
					struct methods *methods, struct stream *stream,
					u32 main_thread);
void compiled_code_free(struct compiled_code *code); /* Accepts nullptr. */

/* Reads an nmethod that is about to be in a stack. If it has gone, the record is all it has. */
void compiled_code_meet(struct compiled_code *code, const struct record_java_method *record);

bool compiled_code_has_met(const struct compiled_code *code, u64 pc, union java_frame frame);

/* Returns `caller` with the frames on top, or 0 if the code went before we saw it. */
u32 compiled_code_add_frames(struct compiled_code *code, u32 caller, u64 pc,
			     union java_frame frame);

/* Keeps memory bounded in a JVM that goes on compiling. */
void compiled_code_trim(struct compiled_code *code);
