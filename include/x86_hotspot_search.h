/* The later trials for a doubtful frame: a search up the stack for its return address. */
#pragma once

#include "x86_hotspot_leaves.h"

/* More than the registers that a stub saves, with AVX-512. */
constexpr int MAX_SEARCHED_WORDS = 400;
/* Dead frames lie intact in the unused parts of live ones, and lead on for a while. */
constexpr int SEARCH_PROBATION_FRAMES = 32;
constexpr int MAX_STUB_BYTES = 4096;

/*
 * To call the JVM, an adapter loads its return address into rax, aligns sp, and pushes the flags,
 * a spare word and then rax.
 */
WALK_INLINE bool x86_is_adapters_return(struct walker *walker, __u64 slot, __u64 ip)
{
	return x86_slot(walker, slot & -LINK_BYTES, -3) == ip;
}

WALK_INLINE bool x86_calls_near(struct walker *walker, __u64 return_address, __u64 callee_ip)
{
	__u64 before = hotspot_read(walker, return_address - WORD_BYTES, WORD_BYTES);

	return (__u8)x86_last(before, 5) == X86_CALL &&
	       callee_ip - (return_address + (__s32)x86_last(before, 4)) < MAX_STUB_BYTES;
}

/* The register and the word below a return address may both point up the stack. */
WALK_INLINE __u64 x86_likelier_bp(struct walker *walker, __u64 slot, __u64 bp)
{
	__u64 saved = x86_slot(walker, slot, -1);

	return hotspot_is_ahead(walker_state(walker), saved) && saved > slot &&
			       saved - slot < bp - slot
		       ? saved
		       : bp;
}

WALK_INLINE bool hotspot_search_ends_at(const struct stack_walk *walk, __u64 slot)
{
	const struct java_walk *java = &walk->java;

	return java->doubt.trials >= MAX_SEARCHED_WORDS || !hotspot_is_ahead(walk, slot) ||
	       slot == java->continuation_entry || (java->anchor.sp && slot >= java->anchor.sp);
}

/* Tries one word. The walk stays in the doubtful frame if that is no return address. */
WALK_FUNCTION int x86_search_for_caller(struct walker *walker)
{
	if (!walker)
		return STACK_BAD_FRAME;

	struct stack_walk *walk = walker_state(walker);
	struct doubtful_frame *doubt = &walk->java.doubt;
	/* The word on top comes first, in case there is no frame at all. */
	__u64 words = doubt->trials ? doubt->skipped_words + doubt->trials : 0;
	__u64 slot = doubt->sp + words * WORD_BYTES;

	if (hotspot_search_ends_at(walk, slot)) {
		doubt->searching = doubt->probation = 0;
		return STACK_BAD_FRAME;
	}
	doubt->trials++;

	__u64 ip = walker_read_stack(walker, slot), bp = doubt->bp;

	/* The JVM calls some stubs itself. */
	if (hotspot_is_libjvm(walker_hotspot(walker), ip) && !doubt->skipped_words &&
	    !doubt->is_calling_adapter && (!words || slot == bp + WORD_BYTES)) {
		doubt->searching = false;
		return x86_enter_native_caller(walker, slot + WORD_BYTES,
					       words ? x86_slot(walker, slot, -1) : bp);
	}
	if (walk->java.anchor.sp || !hotspot_is_return(walker, ip, false) ||
	    (doubt->is_calling_adapter && !x86_is_adapters_return(walker, slot, ip)))
		return WALK_GOES_ON;
	if (!doubt->is_calling_adapter && !x86_calls_near(walker, ip, doubt->ip))
		walker_record(walker)->flags |= WALK_APPROXIMATE;
	doubt->searching = false;
	doubt->probation = SEARCH_PROBATION_FRAMES;
	return x86_enter_java_caller(walker, ip, slot + WORD_BYTES,
				     words ? x86_likelier_bp(walker, slot, bp) : bp);
}
