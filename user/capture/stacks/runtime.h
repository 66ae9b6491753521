/*
 * A language runtime whose code has a walker of its own: an enum code_kind, and a case in
 * walk_frame() that pushes frames of that kind.
 */
#pragma once

#include "process/process.h"
#include "stack_walk.h"

struct stack_runtime {
	enum code_kind kind;
	/* Whether a mapping holds its code. When that changes, call stacks_code_changed(). */
	bool (*claims)(struct stack_runtime *self, const struct process *process,
		       const struct mapping *mapping);
	/*
	 * Puts what one of its frames stands for on top of `caller`, and returns that stack of the
	 * catalog. `word` is the frame_word(), and its data words come just before it.
	 */
	u32 (*add_frames)(struct stack_runtime *self, struct process *process, u32 caller,
			  const u64 *word);
};

struct stack_runtimes {
	VEC(struct stack_runtime *) list;
};

/* NULL if none does. */
static inline struct stack_runtime *runtime_claiming(const struct stack_runtimes *runtimes,
						     const struct process *process,
						     const struct mapping *mapping)
{
	vec_each(runtime, &runtimes->list) {
		if ((*runtime)->claims(*runtime, process, mapping))
			return *runtime;
	}
	return NULL;
}
