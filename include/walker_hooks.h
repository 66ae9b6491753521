/*
 * What the steps of a walk need from their surroundings. They compile both as BPF, where they read
 * the live thread, and as C, where they read a copy of its stack. Each side defines struct walker
 * and these functions, and then includes walk_step.h.
 */
#pragma once

#include "stack_walk.h"

#ifdef __bpf__
/* The verifier checks a global function once, however often it is called. */
#define WALK_FUNCTION __noinline
#define WALK_INLINE static __always_inline
#else
#define WALK_FUNCTION static
#define WALK_INLINE static inline
#endif

struct walker;

WALK_INLINE struct stack_walk *walker_state(struct walker *walker);
WALK_INLINE struct record_stack *walker_record(struct walker *walker);

/* Both yield 0 and set `unreadable` if they fail. The second is for anything but stacks. */
WALK_INLINE __u64 walker_read_stack(struct walker *walker, __u64 address);
WALK_INLINE __u64 walker_read_memory(struct walker *walker, __u64 address);

/* Fills in the rule for CODE_NATIVE. */
WALK_INLINE enum code_kind walker_find_code(struct walker *walker, __u64 pc,
					    struct unwind_rule *rule);

/* All zeroes if there is none. */
WALK_INLINE const struct goroutine *walker_goroutine(struct walker *walker);

/* False if the record is full. */
WALK_INLINE bool walker_push(struct walker *walker, __u64 word)
{
	struct record_stack *record = walker_record(walker);
	__u64 count = record->word_count;

	if (count >= MAX_STACK_WORDS)
		return false;
	record->words[count] = word;
	record->word_count = count + 1;
	return true;
}
