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
#define walk_repeat(count, step, context) bpf_loop(count, step, context, 0)
#else
#define WALK_FUNCTION static
#define WALK_INLINE static inline
#define walk_repeat(count, step, context) \
	for (__u32 index_ = 0; index_ < (count) && !step(index_, context); index_++)
#endif

struct walker;

WALK_INLINE struct stack_walk *walker_state(struct walker *walker);
WALK_INLINE struct record_stack *walker_record(struct walker *walker);

/* Both yield 0 and set `unreadable` if they fail. The second is for anything but stacks. */
WALK_INLINE __u64 walker_read_stack(struct walker *walker, __u64 address);
WALK_INLINE __u64 walker_read_memory(struct walker *walker, __u64 address);
/* walker_read_stack() for the steps that most frames take: longer, and mostly without a call. */
WALK_INLINE __u64 walker_read_frame(struct walker *walker, __u64 address);

/* Not for stacks either. This one leaves `unreadable` alone. */
WALK_INLINE bool walker_read_bytes(struct walker *walker, void *to, __u32 size, __u64 address);

/* It is not `active` unless the process is a JVM that we know. */
WALK_INLINE struct hotspot_walker *walker_hotspot(struct walker *walker);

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
