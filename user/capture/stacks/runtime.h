/*
 * A language runtime whose code has a walker of its own: an enum code_kind, and a case in
 * walk_step() that pushes frames of that kind.
 */
#pragma once

#include "events/event.h"
#include "process/process.h"
#include "stack_walk.h"

struct resolved_stack {
	u32 stack; /* In the catalog. 0 if there are no frames. */
	enum stack_end end;
	enum sample_state state;
	u32 flags; /* enum sample_flags */
	/* As in SAMPLE. */
	u64 virtual_thread;
	u64 gc_id;
	u32 compiling;
};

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
	/* What its steps need to walk a copy of a stack. nullptr if the process is not its own. */
	void *(*workspace)(struct stack_runtime *self, const struct process *process);
	/*
	 * Follows the walk of a copy, which added the words from `first` on. It read the rest of
	 * the process as it is now, so this takes back what may not have been so at the time.
	 */
	void (*review)(struct stack_runtime *self, const struct process *process,
		       const struct stack_walk *walk, struct record_stack *record, u32 first);
	/* Adds what the record of any process says beyond its frames. */
	void (*annotate)(struct stack_runtime *self, const struct process *process,
			 const struct record_stack *record, struct resolved_stack *resolved);
};

struct stack_runtimes {
	VEC(struct stack_runtime *) list;
};

static inline void *runtime_workspace(const struct stack_runtimes *runtimes, enum code_kind kind,
				      const struct process *process)
{
	vec_each(runtime, &runtimes->list) {
		if ((*runtime)->kind == kind)
			return (*runtime)->workspace(*runtime, process);
	}
	return nullptr;
}

/* nullptr if none does. */
static inline struct stack_runtime *runtime_claiming(const struct stack_runtimes *runtimes,
						     const struct process *process,
						     const struct mapping *mapping)
{
	vec_each(runtime, &runtimes->list) {
		if ((*runtime)->claims(*runtime, process, mapping))
			return *runtime;
	}
	return nullptr;
}
