/*
 * Sends the current thread's stack, from any kind of program. In user space, stacks_resolve()
 * turns the record into a stack of the catalog.
 */
#pragma once

#include "common.h"
#include "stack_walk.h"

constexpr int RULE_CACHE_BITS = 10;
constexpr int STACK_BLOCKS = 2;
constexpr int STACK_BLOCK_WORDS = 128;

struct cached_rule {
	__u64 pc;
	struct unwind_rule rule;
	__u32 code_serial;
	__u16 kind;	 /* enum code_kind */
	__u16 witnessed; /* One more than the index of its mapped_code, if that has a witness. */
};

/* The memory for one walk. Programs preempt and interrupt each other, so they take turns. */
struct walker {
	__u64 taken;
	__u64 block_address[STACK_BLOCKS];
	__u64 witnesses_seen[2]; /* A bit for each mapped_code. */
	__u32 process;
	__u32 goroutine_sought;
	struct record_walk progress;
	struct record_stack record;
	__u64 blocks[STACK_BLOCKS][STACK_BLOCK_WORDS];
	struct cached_rule rules[1 << RULE_CACHE_BITS];
	struct record_stack_copy copy;
	struct hotspot_walker hotspot;
};

/* User space makes it WALKERS_PER_CPU times the number of CPUs. */
DEFINE_ARRAY(walkers, struct walker, 1);

enum stack_origin {
	STACK_FROM_USER,   /* An interrupt of user code, or a uprobe. */
	STACK_FROM_KERNEL, /* Anywhere in the kernel, whose frames come first. */
	STACK_FROM_CALLEE, /* A uprobe, whose own function is left out. */
	STACK_FROM_RETURN, /* A return probe: the caller is the first frame. */
};

/* Takes a free walker, and returns its index or -1. */
extern int walker_take(void);
/* Loads the thread's user registers. Returns WALK_GOES_ON, or how the stack ends at once. */
extern int walker_start(struct walker *walker, int origin);
/* Walks, sends the record, and gives the walker back. False if the record is lost. */
extern int stack_finish(struct walker *walker);
/* Sends what user space needs to finish a walk. False if even the registers are lost. */
extern int walker_send_copy(struct walker *walker);
extern int walker_seek_goroutine(struct walker *walker);
extern int hotspot_walk_start(struct walker *walker);
/* Returns whether the collector should be woken to name what recent walks have met. */
extern int hotspot_walk_end(struct walker *walker);

/* For a caller with more to put in the record. Unless it is nullptr, stack_finish() must follow. */
static __always_inline struct walker *stack_begin(void *ctx, const struct thread_state *thread,
						  struct record_header header,
						  enum stack_origin origin)
{
	struct walker *walker = array_at(&walkers, walker_take());
	long kernel_bytes = 0;

	if (!walker)
		return nullptr;
	if (origin == STACK_FROM_KERNEL)
		kernel_bytes =
			bpf_get_stack(ctx, walker->record.words, MAX_KERNEL_FRAMES * WORD_BYTES, 0);
	walker->process = thread->process;
	walker->record.header = header;
	walker->record.kernel_frames = kernel_bytes > 0 ? (__u64)kernel_bytes / WORD_BYTES : 0;
	walker->record.word_count = walker->record.kernel_frames;
	walker->record.end = walker_start(walker, origin);
	return walker;
}

/* False if the record is lost. The caller counts that. */
static __always_inline bool stack_send(void *ctx, const struct thread_state *thread,
				       struct record_header header, enum stack_origin origin)
{
	struct walker *walker = stack_begin(ctx, thread, header, origin);

	return walker && stack_finish(walker);
}
