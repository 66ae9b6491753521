/*
 * Turns code addresses into frames of the catalog. Each function returns `caller` with them on top.
 */
#pragma once

#include "events/catalog.h"
#include "process/process.h"

struct frame_names;

struct frame_names *frame_names_new(struct catalog *catalog);
void frame_names_free(struct frame_names *names); /* Accepts nullptr. */

/* Starts to read the kernel's symbols, so that the first kernel frame need not wait for that. */
void frame_names_expect_kernel(struct frame_names *names);
/* Whether naming the first frame in a file is yet to come, and will take long. */
bool frame_names_will_stall(struct frame_names *names, struct object *object);

u32 frame_names_add_kernel(struct frame_names *names, u32 caller, u64 address);
/* The function, and those that are inlined into it there. */
u32 frame_names_add_native(struct frame_names *names, u32 caller, const struct process *process,
			   u64 address);
u32 frame_names_add_generated(struct frame_names *names, u32 caller, const char *name);

void frame_names_forget_object(struct frame_names *names, const struct object *object);
