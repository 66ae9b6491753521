/* Finishes a walk that BPF began, with the same steps, on a copy of the stack. */
#pragma once

#include "capture/stacks/rule_tables.h"
#include "capture/stacks/runtime.h"

struct copied_extent {
	u64 address;
	size_t size;
	size_t position; /* In `bytes`. */
};

/* All zeroes is an empty one. */
struct copied_walk {
	struct stack_walk walk;
	VEC(struct copied_extent) extents;
	VEC(u8) bytes;
};

struct walk_surroundings {
	const struct process *process;
	const struct stack_runtimes *runtimes;
	struct rule_tables *tables;
};

void copied_walk_add(struct copied_walk *copy, u64 address, const void *bytes, size_t size);
/* Adds the remaining frames to the record, and sets its end. */
void copied_walk_finish(struct copied_walk *copy, const struct walk_surroundings *around,
			struct record_stack *record);
void copied_walk_free(struct copied_walk *copy);
