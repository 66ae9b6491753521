/* Turns code addresses into frames of the catalog. Each function returns `caller` with them on top.
 */
#pragma once

#include "events/catalog.h"
#include "process/process.h"

struct frame_names;

struct frame_names *frame_names_new(struct catalog *catalog);
void frame_names_free(struct frame_names *names); /* Accepts NULL. */

u32 frame_names_add_kernel(struct frame_names *names, u32 caller, u64 address);
/* The function, and those that are inlined into it there. */
u32 frame_names_add_native(struct frame_names *names, u32 caller, const struct process *process,
			   u64 address);
/* Generated code that was running at `time_ns`. */
u32 frame_names_add_generated(struct frame_names *names, u32 caller, const struct process *process,
			      u64 address, u64 time_ns);

void frame_names_forget_process(struct frame_names *names, const struct process *process);
void frame_names_forget_object(struct frame_names *names, const struct object *object);
