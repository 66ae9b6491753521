/*
 * Steps over HotSpot's frames where they are fully built. Each step records the current frame,
 * and returns WALK_GOES_ON or an enum stack_end.
 */
#pragma once

#include "hotspot_sites.h"
#include "x86_step.h"

/* Words from the base of an interpreted frame, and of the call stub's. */
constexpr int SLOT_CALLER_BP = 0;
constexpr int SLOT_RETURN = 1;
constexpr int SLOT_CALLER_SP = -1;
constexpr int SLOT_METHOD = -3;
constexpr int SLOT_LOCALS = -7;
constexpr int SLOT_CALL_WRAPPER = -6;
/* The return address and the caller's bp, which lie just below the caller's sp. */
constexpr int LINK_BYTES = 2 * WORD_BYTES;
constexpr int ASSUMED_STACK_BYTES = 1024 * 1024;

WALK_INLINE __u64 x86_slot(struct walker *walker, __u64 base, __s64 slot)
{
	return walker_read_stack(walker, base + slot * WORD_BYTES);
}

WALK_INLINE __u64 x86_frame_slot(struct walker *walker, __u64 base, __s64 slot)
{
	return walker_read_frame(walker, base + slot * WORD_BYTES);
}

WALK_INLINE bool hotspot_push(struct walker *walker, enum java_frame_type type, __u64 address,
			      __u32 identity, __u32 place)
{
	return record_push_pair(walker_record(walker), java_frame_data(type, identity, place),
				frame_word(CODE_HOTSPOT, 1, address));
}

WALK_INLINE bool hotspot_push_code(struct walker *walker, enum java_frame_type type,
				   const struct java_site *site, __u64 pc)
{
	return hotspot_push(walker, type, pc, site->identity, pc - site->base);
}

/* Whether an address is in the part of the stack that is still to be walked. */
WALK_INLINE bool hotspot_is_ahead(const struct stack_walk *walk, __u64 address)
{
	__u64 sp = walk->regs[REG_SP];
	__u64 end = walk->java.chunk ? walk->java.chunk_end + LINK_BYTES : walk->java.stack_base;

	return address - sp < (end ? end - sp : ASSUMED_STACK_BYTES);
}

/* Only generated code calls Java code. */
WALK_INLINE int x86_enter_java_caller(struct walker *walker, __u64 ip, __u64 sp, __u64 bp)
{
	struct stack_walk *walk = walker_state(walker);

	if (walk->unreadable)
		return STACK_UNREADABLE;
	if (!hotspot_holds_code(walker_hotspot(walker), ip))
		return STACK_BAD_FRAME;
	walk->regs[REG_BP] = bp;
	return x86_enter_caller(walk, ip, sp, false);
}

/* For a frame that ends in a return address and a saved bp, just below `sp`. */
WALK_INLINE int x86_follow_link(struct walker *walker, __u64 sp)
{
	return x86_enter_java_caller(walker, x86_frame_slot(walker, sp, -1), sp,
				     x86_frame_slot(walker, sp, -2));
}

WALK_INLINE int hotspot_record_compiled(struct walker *walker, const struct java_site *site)
{
	struct stack_walk *walk = walker_state(walker);
	__u64 pc = walk->regs[REG_IP], sp = walk->regs[REG_SP];
	enum java_frame_type type = JAVA_COMPILED;

	if (!site->size)
		return STACK_BAD_FRAME;
	if (site->kind == SITE_DEOPT_HANDLER) {
		__u64 field = site->base + walker_hotspot(walker)->layout.blob.original_pc;

		pc = walker_read_stack(walker, sp + hotspot_read(walker, field, sizeof(__u32)));
		type = JAVA_DEOPTIMISED;
		if (pc - site->base > site->address - site->base)
			pc = site->address;
	}
	return hotspot_push_code(walker, type, site, pc) ? WALK_GOES_ON : STACK_TOO_DEEP;
}

WALK_INLINE int x86_step_compiled(struct walker *walker, const struct java_site *site)
{
	__u64 sp = walker_state(walker)->regs[REG_SP] + (__u64)site->size * WORD_BYTES;
	int status = hotspot_record_compiled(walker, site);

	return status == WALK_GOES_ON ? x86_follow_link(walker, sp) : status;
}

/* Records the interpreted frame at bp. `live_pointer` counts if it points into the method. */
WALK_FUNCTION int x86_record_interpreted(struct walker *walker, __u64 live_pointer)
{
	if (!walker)
		return STACK_BAD_FRAME;

	struct stack_walk *walk = walker_state(walker);
	__s64 pointer_slot = -(__s64)walker_hotspot(walker)->layout.bytecode_pointer_words;
	__u64 bp = walk->regs[REG_BP];
	const struct java_site *method =
		hotspot_site(walker, x86_frame_slot(walker, bp, SLOT_METHOD));
	__u64 bci = live_pointer - method->base;
	bool pushed;

	if (bci >= method->size)
		bci = method->size ? x86_frame_slot(walker, bp, pointer_slot) - method->base : 0;
	if (method->kind == SITE_METHOD && bci <= method->size) {
		pushed = hotspot_push(walker, JAVA_INTERPRETED, method->address, method->identity,
				      bci);
	} else if (walk->java.deoptimising) {
		/* The JVM links the new frames first, and fills them in later. */
		walker_record(walker)->flags |= WALK_APPROXIMATE;
		pushed = hotspot_push(walker, JAVA_DEOPTIMISING_GAP, 0, 0, 0);
	} else {
		return walk->unreadable ? STACK_UNREADABLE : STACK_BAD_FRAME;
	}
	return pushed ? WALK_GOES_ON : STACK_TOO_DEEP;
}

WALK_FUNCTION int x86_step_interpreted(struct walker *walker, __u64 live_pointer)
{
	if (!walker || !hotspot_is_ahead(walker_state(walker), walker_state(walker)->regs[REG_BP]))
		return STACK_BAD_FRAME;

	__u64 bp = walker_state(walker)->regs[REG_BP];
	int status = x86_record_interpreted(walker, live_pointer);
	/* Not just above the link: the interpreter extends its caller's frame for its locals. */
	__u64 sp = x86_frame_slot(walker, bp, SLOT_CALLER_SP);

	if (status != WALK_GOES_ON)
		return status;
	if (sp <= bp)
		return STACK_BAD_FRAME;
	return x86_enter_java_caller(walker, x86_frame_slot(walker, bp, SLOT_RETURN), sp,
				     x86_frame_slot(walker, bp, SLOT_CALLER_BP));
}

/* Leaves a stretch of Java frames through the stub that native code entered it by. */
WALK_FUNCTION int x86_enter_native_caller(struct walker *walker, __u64 sp, __u64 bp)
{
	if (!walker)
		return STACK_BAD_FRAME;

	struct stack_walk *walk = walker_state(walker);

	walk->java.among_java_frames = false;
	walk->java.doubt.probation = 0;
	walk->regs[REG_BP] = bp;
	return x86_enter_caller(walk, x86_slot(walker, sp, -1), sp, false);
}

WALK_FUNCTION int x86_step_call_stub(struct walker *walker)
{
	if (!walker)
		return STACK_BAD_FRAME;

	struct stack_walk *walk = walker_state(walker);
	const struct hotspot_walker *vm = walker_hotspot(walker);
	__u64 bp = walk->regs[REG_BP], pc = walk->regs[REG_IP];
	__u64 anchor = x86_slot(walker, bp, SLOT_CALL_WRAPPER) + vm->layout.thread.wrapper_anchor;

	if (!hotspot_is_ahead(walk, anchor) ||
	    !hotspot_is_libjvm(vm, x86_slot(walker, bp, SLOT_RETURN)))
		return STACK_BAD_FRAME;
	if (!hotspot_push(walker, JAVA_STUB, pc, 0, 0))
		return STACK_TOO_DEEP;
	walk->java.anchor.sp = x86_slot(walker, anchor, 0);
	walk->java.anchor.pc = x86_slot(walker, anchor, 1);
	walk->java.anchor.bp = x86_slot(walker, anchor, 2);
	walk->java.deoptimising = false;
	return x86_enter_native_caller(walker, bp + LINK_BYTES,
				       x86_slot(walker, bp, SLOT_CALLER_BP));
}

/* Moves to the frame that last called out of Java code, if the JVM has noted one. */
WALK_FUNCTION int x86_take_anchor(struct walker *walker)
{
	if (!walker)
		return STACK_BAD_FRAME;

	struct stack_walk *walk = walker_state(walker);
	struct java_anchor anchor = walk->java.anchor;

	walk->java.anchor.sp = 0;
	if (!anchor.sp)
		return STACK_BAD_FRAME;
	walk->unreadable = false;
	return x86_enter_java_caller(walker, anchor.pc ?: x86_slot(walker, anchor.sp, -1),
				     anchor.sp, anchor.bp ?: walk->regs[REG_BP]);
}
