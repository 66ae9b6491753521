/*
 * A resumed virtual thread has only its newest frames on the carrier's stack. The oldest of these
 * returns to a barrier, and its callers are still frozen in a list of StackChunks in the heap.
 */
#pragma once

#include "x86_hotspot_frames.h"

/* From the first field of a ContinuationEntry, which lies at the sp of the carrier's top frame. */
constexpr int SLOT_ENTRY_PARENT = 0;
constexpr int SLOT_ENTRY_CONTINUATION = 1;

/* Some builds have a word before the fields. A parent is null or on the stack; an object is not. */
WALK_INLINE __u64 x86_entry_field(struct walker *walker, __s64 slot)
{
	const struct java_walk *java = &walker_state(walker)->java;
	__u64 entry = java->continuation_entry, second = x86_slot(walker, entry, 1);

	return x86_slot(walker, entry,
			slot + (!second || second - entry < java->stack_base - entry));
}

WALK_FUNCTION int x86_enter_carrier(struct walker *walker)
{
	if (!walker)
		return STACK_BAD_FRAME;

	struct stack_walk *walk = walker_state(walker);
	__u64 pc_address = walker_hotspot(walker)->layout.continuation.entry_pc_address;
	__u64 entry = walk->java.continuation_entry;

	walk->unreadable = false;
	walk->java.chunk = 0;
	walk->java.continuation_entry = x86_entry_field(walker, SLOT_ENTRY_PARENT);
	return x86_enter_java_caller(walker, hotspot_read(walker, pc_address, WORD_BYTES), entry,
				     0);
}

/* Moves to the newest frame of the chunk in a field, or past the last chunk to the carrier. */
WALK_FUNCTION int x86_enter_chunk(struct walker *walker, __u64 field)
{
	if (!walker)
		return STACK_BAD_FRAME;

	struct stack_walk *walk = walker_state(walker);
	const struct hotspot_layout *layout = &walker_hotspot(walker)->layout;
	const struct continuation_layout *fields = &layout->continuation;
	__u64 chunk = heap_decode(&layout->heap, walker_read_memory(walker, field));

	if (walk->unreadable)
		return STACK_UNREADABLE;
	if (!chunk)
		return x86_enter_carrier(walker);
	if (!fields->bottom)
		return STACK_NO_RULE;

	__u64 stack = chunk + fields->stack;
	__u64 sp = stack + hotspot_read(walker, chunk + fields->sp, 4) * WORD_BYTES;

	walk->java.chunk = chunk;
	walk->java.chunk_end = stack + hotspot_read(walker, chunk + fields->bottom, 4) * WORD_BYTES;
	walk->regs[REG_SP] = sp;
	if (sp >= walk->java.chunk_end)
		return WALK_GOES_ON;
	/* In a chunk, what would point into the stack is a distance in words. */
	return x86_enter_java_caller(walker, x86_slot(walker, sp, -1), sp,
				     sp - LINK_BYTES + x86_slot(walker, sp, -2) * WORD_BYTES);
}

WALK_FUNCTION int x86_step_return_barrier(struct walker *walker)
{
	if (!walker)
		return STACK_BAD_FRAME;

	struct java_walk *java = &walker_state(walker)->java;

	java->doubt.probation = 0;
	if (!java->continuation_entry)
		return STACK_IN_TRANSIT;
	return x86_enter_chunk(walker, x86_entry_field(walker, SLOT_ENTRY_CONTINUATION) +
					       walker_hotspot(walker)->layout.continuation.tail);
}

/* Records a frozen frame. Returns where its link ends, or 0, and sets sp to its caller's. */
WALK_INLINE __u64 x86_record_frozen(struct walker *walker)
{
	__u64 *regs = walker_state(walker)->regs, bp = regs[REG_BP];

	if (hotspot_is_interpreter(walker_hotspot(walker), regs[REG_IP])) {
		if (bp < regs[REG_SP] || x86_record_interpreted(walker, 0) != WALK_GOES_ON)
			return 0;
		/* The oldest frame has its locals at the very end. */
		if (bp + (x86_slot(walker, bp, SLOT_LOCALS) + 1) * WORD_BYTES >=
		    walker_state(walker)->java.chunk_end)
			regs[REG_SP] = walker_state(walker)->java.chunk_end;
		else
			regs[REG_SP] = bp + x86_slot(walker, bp, SLOT_CALLER_SP) * WORD_BYTES;
		return bp + LINK_BYTES;
	}

	const struct java_site *site = hotspot_site(walker, regs[REG_IP]);

	if (hotspot_record_compiled(walker, site) != WALK_GOES_ON)
		return 0;
	return regs[REG_SP] += (__u64)site->size * WORD_BYTES;
}

WALK_FUNCTION int x86_step_frozen(struct walker *walker)
{
	if (!walker)
		return STACK_BAD_FRAME;

	struct stack_walk *walk = walker_state(walker);
	__u64 parent_field = walk->java.chunk + walker_hotspot(walker)->layout.continuation.parent;

	if (walk->regs[REG_SP] + LINK_BYTES >= walk->java.chunk_end)
		return x86_enter_chunk(walker, parent_field);

	__u64 link_end = x86_record_frozen(walker);

	if (!link_end)
		return STACK_BAD_FRAME;
	if (walk->regs[REG_SP] + LINK_BYTES >= walk->java.chunk_end)
		return WALK_GOES_ON;
	return x86_enter_java_caller(walker, x86_slot(walker, link_end, -1), walk->regs[REG_SP],
				     link_end - LINK_BYTES +
					     x86_slot(walker, link_end, -2) * WORD_BYTES);
}
