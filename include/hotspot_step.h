/*
 * One step of a walk through HotSpot's generated code, and what to do when a step fails.
 *
 * Linux 6.1 lets BPF calls nest eight deep, and the way here takes three. That decides which of
 * the steps are WALK_INLINE.
 */
#pragma once

#include "x86_hotspot_continuation.h"
#include "x86_hotspot_search.h"

/* Whether the walk is in a JVM that we know, and in its generated code. */
WALK_INLINE bool hotspot_is_current(struct walker *walker)
{
	const struct hotspot_walker *vm = walker_hotspot(walker);

	return vm->active && hotspot_holds_code(vm, walker_state(walker)->regs[REG_IP]);
}

/* At the first generated frame after native ones, or at the start. False if it moved the walk. */
WALK_FUNCTION int hotspot_arrive(struct walker *walker)
{
	if (!walker)
		return 0;

	struct stack_walk *walk = walker_state(walker);

	/* No uprobe is in generated code, and one in a callee has been dealt with by now. */
	if (walk->guessing && walk->regs[REG_IP] == walk->guesses[0].ip)
		x86_enter_caller(walk, walk->guesses[1].ip, walk->guesses[1].sp, true);
	walk->guessing = false;
	walk->java.among_java_frames = true;
	/* A call into the JVM may shift sp, so the JVM's own note is better than unwinding. */
	return walk->interrupted || walk->java.anchor.sp < walk->regs[REG_SP] ||
	       x86_take_anchor(walker) != WALK_GOES_ON;
}

WALK_INLINE int hotspot_frame(struct walker *walker, bool is_unanchored)
{
	struct stack_walk *walk = walker_state(walker);
	const struct hotspot_walker *vm = walker_hotspot(walker);
	__u64 ip = walk->regs[REG_IP];

	if (walk->java.chunk)
		return x86_step_frozen(walker);
	if (hotspot_is_interpreter(vm, ip))
		return walk->interrupted ? x86_step_interpreted_leaf(walker)
					 : x86_step_interpreted(walker, 0);
	if (ip == vm->layout.call_stub_return)
		return x86_step_call_stub(walker);
	if (ip == vm->layout.continuation.return_barrier)
		return x86_step_return_barrier(walker);

	const struct java_site *site = hotspot_site(walker, ip);

	if (walk->interrupted || (site->kind != SITE_COMPILED && site->kind != SITE_DEOPT_HANDLER))
		return x86_step_doubtful(walker, site);
	return is_unanchored ? x86_step_barrier_caller(walker, site)
			     : x86_step_compiled(walker, site);
}

WALK_INLINE int hotspot_step(struct walker *walker)
{
	struct java_walk *java = &walker_state(walker)->java;

	if (java->doubt.searching)
		return x86_search_for_caller(walker);

	int status = hotspot_frame(walker, !java->among_java_frames && hotspot_arrive(walker));

	if (java->doubt.probation && status == WALK_GOES_ON)
		java->doubt.probation--;
	return status;
}

WALK_INLINE int hotspot_resume_search(struct walker *walker)
{
	struct stack_walk *walk = walker_state(walker);
	struct doubtful_frame *doubt = &walk->java.doubt;

	doubt->searching = true;
	walker_record(walker)->word_count = doubt->word_count;
	walk->unreadable = false;
	walk->regs[REG_BP] = doubt->bp;
	return x86_enter_caller(walk, doubt->ip, doubt->sp, false);
}

/* After any step of a JVM's thread has failed: goes on from a frame that is known, if one is. */
WALK_FUNCTION int hotspot_recover(struct walker *walker, int failure)
{
	if (!walker)
		return failure;

	struct stack_walk *walk = walker_state(walker);
	struct java_walk *java = &walk->java;
	bool is_in_continuation = java->chunk || java->continuation_entry >= walk->regs[REG_SP];

	if (java->doubt.probation)
		return hotspot_resume_search(walker);
	if (x86_take_anchor(walker) != WALK_GOES_ON &&
	    (!is_in_continuation || !hotspot_push(walker, JAVA_FROZEN_GAP, 0, 0, 0) ||
	     x86_enter_carrier(walker) != WALK_GOES_ON))
		return java->deoptimising ? STACK_IN_TRANSIT : failure;
	java->among_java_frames = true;
	walker_record(walker)->flags |= WALK_APPROXIMATE;
	return WALK_GOES_ON;
}
