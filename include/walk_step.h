/* One step of a stack walk: records the current frame and moves to its caller. */
#pragma once

#include "hotspot_step.h"
#include "x86_step.h"

/* For any frame but those of a runtime that has steps of its own. */
WALK_FUNCTION int walk_frame(struct walker *walker)
{
	if (!walker)
		return STACK_BAD_FRAME;

	struct stack_walk *walk = walker_state(walker);

	if (walk->regs[REG_IP] - walk->uprobe_page < CODE_PAGE_BYTES) {
		int status = x86_leave_uprobe_page(walker);

		if (status != WALK_GOES_ON)
			return status;
	}

	/* A call may be a function's last instruction, so a return address is no part of it. */
	__u64 pc = walk->regs[REG_IP] - !walk->interrupted;
	struct unwind_rule rule = {};
	enum code_kind kind = walker_find_code(walker, pc, &rule);

	switch (kind) {
	case CODE_NATIVE:
		if (rule.kind == RULE_SIGNAL)
			pc = walk->regs[REG_IP];
		break;
	case CODE_GENERATED:
		rule = x86_frame_pointer_rule(walker);
		break;
	case CODE_HOTSPOT: /* Of a JVM that has yet to be described. */
	case CODE_MISSED:
		return WALK_MISSED;
	default:
		if (walk->interrupted)
			walker_push(walker, frame_word(CODE_UNMAPPED, 0, pc));
		return STACK_NO_MAPPING;
	}
	if (!walk->skip_frame && !walker_push(walker, frame_word(kind, 0, pc)))
		return STACK_TOO_DEEP;
	walk->skip_frame = false;
	return x86_step_by_rule(walker, rule);
}

/* Returns WALK_GOES_ON, WALK_MISSED or an enum stack_end. */
WALK_INLINE int walk_step(struct walker *walker)
{
	struct stack_walk *walk = walker_state(walker);
	int status = hotspot_is_current(walker) ? hotspot_step(walker) : walk_frame(walker);

	if (status == WALK_GOES_ON || status == STACK_COMPLETE || status == STACK_TOO_DEEP)
		return status;
	if (!walk->guessing)
		return status != WALK_MISSED && walker_hotspot(walker)->active
			       ? hotspot_recover(walker, status)
			       : status;
	/* After a miss, user space starts afresh with both guesses. */
	walk->guessing = status == WALK_MISSED;
	x86_start_again(walker, walk->guessing ? walk->guesses[0] : walk->guesses[1]);
	return status == WALK_MISSED ? WALK_MISSED : WALK_GOES_ON;
}
