/*
 * Steps over frames that may be half built: the interrupted one, and stubs, which describe theirs
 * poorly. This is the first trial, which goes by the instruction and the registers.
 */
#pragma once

#include "x86_hotspot_frames.h"

constexpr int PROBATION_FRAMES = 3;
constexpr int MAX_RETURN_ENTRY_BYTES = 48;
constexpr int MAX_STUB_FRAME_BYTES = 8192;
/* An adapter moves at most 255 arguments. */
constexpr int MAX_ADAPTER_BYTES = 256 * WORD_BYTES;

/* Whether Java code, or if allowed a stub, could have left this return address. */
WALK_FUNCTION int hotspot_is_return(struct walker *walker, __u64 address, int allow_stubs)
{
	if (!walker || !hotspot_holds_code(walker_hotspot(walker), address))
		return false;

	const struct hotspot_walker *vm = walker_hotspot(walker);

	if (hotspot_is_interpreter(vm, address) || address == vm->layout.call_stub_return ||
	    address == vm->layout.continuation.return_barrier)
		return true;

	const struct java_site *site = hotspot_site(walker, address);

	return site->follows_call &&
	       (allow_stubs || site->kind == SITE_COMPILED || site->kind == SITE_DEOPT_HANDLER);
}

WALK_INLINE int x86_try_caller(struct walker *walker, __u64 ip, __u64 sp, __u64 bp)
{
	return hotspot_is_return(walker, ip, true) ? x86_enter_java_caller(walker, ip, sp, bp)
						   : STACK_BAD_FRAME;
}

/* For code that has built `stage` of a frame of this size. */
WALK_INLINE int x86_leave_by_stage(struct walker *walker, int stage, __u64 frame_bytes)
{
	const __u64 *regs = walker_state(walker)->regs;
	__u64 sp = regs[REG_SP] + (stage == STAGE_ABSENT      ? WORD_BYTES
				   : stage == STAGE_BP_PUSHED ? LINK_BYTES
							      : frame_bytes);
	bool bp_is_saved = stage == STAGE_BUILT || stage == STAGE_BP_PUSHED;

	return x86_try_caller(walker, x86_slot(walker, sp, -1), sp,
			      bp_is_saved ? x86_slot(walker, sp, -2) : regs[REG_BP]);
}

/* An adapter holds the return address in rax while it moves sp, and the old sp in r13. */
WALK_INLINE int x86_leave_adapter(struct walker *walker)
{
	const __u64 *regs = walker_state(walker)->regs;
	__u64 sp = regs[REG_SP], top = walker_read_stack(walker, sp);
	bool on_stack = hotspot_is_return(walker, top, false);

	if (on_stack && top != regs[REG_AX])
		return x86_try_caller(walker, top, sp + WORD_BYTES, regs[REG_BP]);
	if (regs[REG_13] - sp < MAX_ADAPTER_BYTES)
		sp = regs[REG_13];
	return x86_try_caller(walker, regs[REG_AX], sp, regs[REG_BP]);
}

/* Most stubs make bp their frame's base. In the others, it is still some caller's. */
WALK_INLINE int x86_leave_stub_by_bp(struct walker *walker)
{
	const __u64 *regs = walker_state(walker)->regs;
	__u64 bp = regs[REG_BP];

	if (bp - regs[REG_SP] > MAX_STUB_FRAME_BYTES ||
	    (bp - regs[REG_SP] >= -SLOT_LOCALS * WORD_BYTES &&
	     hotspot_site(walker, x86_slot(walker, bp, SLOT_METHOD))->kind == SITE_METHOD))
		return STACK_BAD_FRAME;

	/* The stub behind entry barriers pushes a placeholder before it pushes bp. */
	__u64 sp = bp + LINK_BYTES + (x86_slot(walker, bp, SLOT_RETURN) == ~0ULL) * WORD_BYTES;

	return x86_try_caller(walker, x86_slot(walker, sp, -1), sp,
			      x86_slot(walker, bp, SLOT_CALLER_BP));
}

WALK_INLINE int x86_leave_stub(struct walker *walker, int kind, int stage, __u64 frame_bytes)
{
	struct stack_walk *walk = walker_state(walker);
	__u64 bp = walk->regs[REG_BP];

	if (!walk->interrupted) {
		if (kind == SITE_ADAPTER)
			return STACK_BAD_FRAME;
		if (kind == SITE_UPCALL_STUB)
			return x86_enter_native_caller(walker, bp + LINK_BYTES,
						       x86_slot(walker, bp, SLOT_CALLER_BP));
		/* A thread that stopped at a poll "returns" to that, which follows no call. */
		if (frame_bytes &&
		    x86_follow_link(walker, walk->regs[REG_SP] + frame_bytes) == WALK_GOES_ON)
			return WALK_GOES_ON;
	} else if (kind == SITE_ADAPTER) {
		return x86_leave_adapter(walker);
	} else if (kind == SITE_FRAMELESS_STUB || stage != STAGE_BUILT) {
		return x86_leave_by_stage(
			walker, kind == SITE_FRAMELESS_STUB ? STAGE_ABSENT : stage, frame_bytes);
	}
	if (x86_leave_stub_by_bp(walker) == WALK_GOES_ON)
		return WALK_GOES_ON;
	return frame_bytes ? x86_leave_by_stage(walker, STAGE_BUILT, frame_bytes) : STACK_BAD_FRAME;
}

/* After its leave instruction, the interpreter has only the way back. */
WALK_FUNCTION int x86_leave_returning_interpreter(struct walker *walker)
{
	if (!walker)
		return STACK_BAD_FRAME;

	struct stack_walk *walk = walker_state(walker);
	const __u64 *regs = walk->regs;
	__u64 at = hotspot_read(walker, regs[REG_IP], WORD_BYTES);
	__u64 ip = regs[REG_13], sp = regs[REG_BX];

	if (x86_first(at, 5) == X86_INTERPRETER_POPS_RETURN) {
		ip = walker_read_stack(walker, regs[REG_SP]);
	} else if (x86_first(at, 4) == X86_NATIVE_POPS_RETURN) {
		ip = walker_read_stack(walker, regs[REG_SP]);
		sp = regs[REG_11];
	} else if (x86_first(at, 5) == X86_NATIVE_RESTORES_SP ||
		   x86_first(at, 2) == X86_NATIVE_RETURNS) {
		ip = regs[REG_DI];
		sp = regs[REG_11];
	}
	return hotspot_is_ahead(walk, sp) ? x86_try_caller(walker, ip, sp, regs[REG_BP])
					  : STACK_BAD_FRAME;
}

/*
 * On entry to the interpreter, rbx is the Method and r13 the caller's sp. The return address is
 * in rax while the locals are pushed. Then bp is set, and the rest of the frame follows.
 */
WALK_FUNCTION int x86_leave_entering_interpreter(struct walker *walker)
{
	if (!walker)
		return STACK_BAD_FRAME;

	struct stack_walk *walk = walker_state(walker);
	const __u64 *regs = walk->regs;
	__u64 built_bytes = regs[REG_BP] - regs[REG_SP];
	__u64 ip = regs[REG_AX], sp = regs[REG_13], bp = regs[REG_BP];

	if (built_bytes <= walker_hotspot(walker)->layout.bytecode_pointer_words * WORD_BYTES &&
	    x86_slot(walker, bp, SLOT_RETURN) == ip) {
		sp = built_bytes ? x86_slot(walker, bp, SLOT_CALLER_SP) : sp;
		bp = x86_slot(walker, bp, SLOT_CALLER_BP);
	} else if (!hotspot_is_ahead(walk, sp)) {
		return STACK_BAD_FRAME;
	} else if (hotspot_is_return(walker, walker_read_stack(walker, regs[REG_SP]), false)) {
		ip = walker_read_stack(walker, regs[REG_SP]);
	}

	/* Compiled code that has just returned here may have left all of that as it found it. */
	if (regs[REG_IP] - ip < MAX_RETURN_ENTRY_BYTES)
		return STACK_BAD_FRAME;

	const struct java_site *method = hotspot_site(walker, regs[REG_BX]);
	__u32 identity = method->identity;

	if (method->kind != SITE_METHOD || x86_try_caller(walker, ip, sp, bp) != WALK_GOES_ON)
		return STACK_BAD_FRAME;
	return hotspot_push(walker, JAVA_INTERPRETED, regs[REG_BX], identity, 0) ? WALK_GOES_ON
										 : STACK_TOO_DEEP;
}

/* Begins the trials for the current frame, which is on record unless it is interpreted. */
WALK_INLINE void hotspot_doubt(struct walker *walker, __u32 skipped_words)
{
	struct stack_walk *walk = walker_state(walker);

	walk->java.doubt = (struct doubtful_frame){
		.ip = walk->regs[REG_IP],
		.sp = walk->regs[REG_SP],
		.bp = walk->regs[REG_BP],
		.skipped_words = skipped_words,
		.word_count = walker_record(walker)->word_count,
		.probation = PROBATION_FRAMES + 1,
	};
}

WALK_INLINE int x86_step_interpreted_leaf(struct walker *walker)
{
	hotspot_doubt(walker, 0);
	if (x86_leave_entering_interpreter(walker) == WALK_GOES_ON)
		return WALK_GOES_ON;
	if (x86_leave_returning_interpreter(walker) != WALK_GOES_ON)
		return x86_step_interpreted(walker, walker_state(walker)->regs[REG_13]);
	walker_record(walker)->flags |= WALK_APPROXIMATE;
	return WALK_GOES_ON;
}

/* Compiled code saves registers below its frame before it calls a collector's barrier. */
WALK_FUNCTION int x86_step_barrier_caller(struct walker *walker, const struct java_site *site)
{
	if (!walker || !site)
		return STACK_BAD_FRAME;

	__u64 frame_words = site->size;
	int status = hotspot_record_compiled(walker, site);

	if (status != WALK_GOES_ON)
		return status;
	hotspot_doubt(walker, frame_words - 1);
	walker_state(walker)->java.doubt.trials = 1;
	return x86_leave_by_stage(walker, STAGE_BUILT, frame_words * WORD_BYTES);
}

/* Interrupted compiled code, or any stub. */
WALK_FUNCTION int x86_step_doubtful(struct walker *walker, const struct java_site *site)
{
	if (!walker || !site || site->kind == SITE_NONE)
		return STACK_BAD_FRAME;

	int kind = site->kind, stage = site->stage;
	__u64 frame_words = site->size;
	bool is_compiled = kind == SITE_COMPILED || kind == SITE_DEOPT_HANDLER;
	enum java_frame_type type = !is_compiled	   ? JAVA_STUB
				    : stage == STAGE_BUILT ? JAVA_COMPILED_LEAF
							   : JAVA_COMPILED_EDGE;

	if (!hotspot_push_code(walker, type, site, site->address))
		return STACK_TOO_DEEP;
	hotspot_doubt(walker, type == JAVA_COMPILED_LEAF ? frame_words - 1 : 0);
	walker_state(walker)->java.doubt.is_calling_adapter =
		kind == SITE_ADAPTER && !walker_state(walker)->interrupted;
	if (is_compiled)
		return x86_leave_by_stage(walker, stage, frame_words * WORD_BYTES);
	return x86_leave_stub(walker, kind, stage, frame_words * WORD_BYTES);
}
