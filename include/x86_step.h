/* Steps from a native frame to its caller. Each returns WALK_GOES_ON or an enum stack_end. */
#pragma once

#include "walker_hooks.h"
#include "x86_opcodes.h"

constexpr int PLT_STUB_BYTES = 16;
/* offsetof(ucontext_t, uc_mcontext) */
constexpr int SIGNAL_REGISTERS_OFFSET = 40;

WALK_INLINE __u64 x86_register(const struct stack_walk *walk, __u64 reg)
{
	return reg < REG_LIMIT ? walk->regs[reg] : 0;
}

WALK_INLINE int x86_enter_caller(struct stack_walk *walk, __u64 ip, __u64 sp, bool interrupted)
{
	walk->regs[REG_IP] = ip;
	walk->regs[REG_SP] = sp;
	walk->interrupted = interrupted;
	return walk->unreadable ? STACK_UNREADABLE : WALK_GOES_ON;
}

WALK_INLINE void x86_restore(struct walker *walker, enum reg reg, __s64 saved, __u64 cfa)
{
	struct stack_walk *walk = walker_state(walker);
	__u64 slot = saved < 0 ? cfa + saved * WORD_BYTES
			       : walk->regs[REG_BP] - (saved - 1) * WORD_BYTES;

	if (saved)
		walk->regs[reg] = walker_read_frame(walker, slot);
}

WALK_FUNCTION int x86_leave_signal_frame(struct walker *walker)
{
	/* The order of struct sigcontext. */
	const __u8 saved[] = { REG_8,  REG_9,  REG_10, REG_11, REG_12, REG_13,
			       REG_14, REG_15, REG_DI, REG_SI, REG_BP, REG_BX,
			       REG_DX, REG_AX, REG_CX, REG_SP, REG_IP };

	if (!walker)
		return STACK_BAD_FRAME;

	struct stack_walk *walk = walker_state(walker);
	__u64 context = walk->regs[REG_SP] + SIGNAL_REGISTERS_OFFSET;

#pragma GCC unroll 17
	for (__u64 i = 0; i < sizeof(saved); i++)
		walk->regs[saved[i]] = walker_read_stack(walker, context + i * WORD_BYTES);
	return x86_enter_caller(walk, walk->regs[REG_IP], walk->regs[REG_SP], true);
}

WALK_INLINE int x86_step_by_rule(struct walker *walker, struct unwind_rule rule)
{
	struct stack_walk *walk = walker_state(walker);
	__u64 sp = walk->regs[REG_SP];
	__u64 cfa = x86_register(walk, rule.base) + rule.offset;
	const struct goroutine *goroutine;

	switch (rule.kind) {
	case RULE_FRAME:
	case RULE_PREEMPTED:
		break;
	case RULE_CLONED:
		if (walk->regs[REG_AX])
			break;
		return STACK_COMPLETE;
	case RULE_ENTRY:
		return STACK_COMPLETE;
	case RULE_INDIRECT:
		cfa = walker_read_stack(walker, cfa) + (__u64)rule.detail * WORD_BYTES;
		break;
	case RULE_PLT:
		cfa += walk->regs[REG_IP] % PLT_STUB_BYTES >= rule.detail ? WORD_BYTES : 0;
		break;
	case RULE_RETURN_IN_REGISTER:
		return x86_enter_caller(walk, x86_register(walk, rule.detail), cfa, false);
	case RULE_SIGNAL:
		return x86_leave_signal_frame(walker);
	case RULE_GO_SWITCH:
	case RULE_GO_SCHEDULER:
		goroutine = walker_goroutine(walker);
		if (sp >= goroutine->stack_low && sp < goroutine->stack_high)
			break;
		/* A switch saves the start of a dummy function, the scheduler a return address. */
		walk->skip_frame = rule.kind == RULE_GO_SWITCH;
		if (goroutine->sp)
			return x86_enter_caller(walk, goroutine->pc, goroutine->sp,
						walk->skip_frame);
		return rule.kind == RULE_GO_SCHEDULER ? STACK_COMPLETE : STACK_IN_TRANSIT;
	default:
		return STACK_NO_RULE;
	}
	if (cfa == sp)
		return STACK_BAD_FRAME;
	/* bp comes last, because the other slot may be relative to it. */
	x86_restore(walker, REG_BX, rule.saved_bx, cfa);
	x86_restore(walker, REG_BP, rule.saved_bp, cfa);
	return x86_enter_caller(walk, walker_read_frame(walker, cfa - WORD_BYTES), cfa,
				rule.kind == RULE_PREEMPTED);
}

/* The rule for code that keeps a frame pointer, and may be about to set it up or to return. */
WALK_INLINE struct unwind_rule x86_frame_pointer_rule(struct walker *walker)
{
	struct stack_walk *walk = walker_state(walker);
	struct unwind_rule rule = { .kind = RULE_FRAME, .base = REG_SP, .offset = WORD_BYTES };
	__u64 code = walk->interrupted ? walker_read_memory(walker, walk->regs[REG_IP]) : 0;

	walk->unreadable = false;
	if ((__u8)code == X86_PUSH_BP || (__u8)code == X86_RETURN)
		return rule;
	rule.offset = 2 * WORD_BYTES;
	rule.saved_bp = -2;
	code &= X86_SET_BP_MASK;
	if (code == X86_SET_BP || code == X86_SET_BP_OTHER)
		return rule;
	rule.base = REG_BP;
	if (walk->regs[REG_BP] < walk->regs[REG_SP] || walk->regs[REG_BP] % WORD_BYTES)
		rule.kind = RULE_NONE;
	return rule;
}

/* Since Linux 6.11 the trampoline is: push rax, rcx and r11; mov; syscall; pop twice; ret. */
WALK_INLINE __u64 x86_trampoline_pushes(struct walker *walker, __u64 position)
{
	const __u64 syscall_starts = 4, syscall_ends = 13, last_pop = 15;

	if (!position || walker_state(walker)->trampoline_opcode == X86_BREAKPOINT)
		return 0;
	if (position < syscall_starts)
		return position;
	if (position <= syscall_ends)
		return 3;
	return position == last_pop ? 2 : 1;
}

/* Moves from the kernel's uprobe page to the place in the program that it stands for. */
WALK_FUNCTION int x86_leave_uprobe_page(struct walker *walker)
{
	const __u64 slot_bytes = 128;

	if (!walker || !walker_state(walker)->uprobe_page)
		return STACK_BAD_FRAME;

	struct stack_walk *walk = walker_state(walker);
	__u64 ip = walk->regs[REG_IP], position = ip - walk->uprobe_page;

	if (position >= slot_bytes) {
		if (ip - walk->copied_instruction >= slot_bytes)
			return STACK_BAD_FRAME;
		walk->regs[REG_IP] = ip - walk->copied_instruction + walk->probed_instruction;
		return WALK_GOES_ON;
	}

	__u64 sp = walk->regs[REG_SP] + x86_trampoline_pushes(walker, position) * WORD_BYTES;

	for (__u64 i = 0; i < MAX_PENDING_RETURNS && i < walk->pending_count; i++) {
		if (walk->pending[i].slot == sp - WORD_BYTES)
			return x86_enter_caller(walk, walk->pending[i].address, sp, false);
	}
	/* The kernel has handled this return, and put the address back. */
	return x86_enter_caller(walk, walker_read_stack(walker, sp - WORD_BYTES), sp, false);
}

WALK_INLINE void x86_start_again(struct walker *walker, struct walk_guess guess)
{
	struct stack_walk *walk = walker_state(walker);

	walker_record(walker)->word_count = walker_record(walker)->kernel_frames;
	walk->unreadable = false;
	walk->regs[REG_BP] = walk->first_bp;
	walk->regs[REG_BX] = walk->first_bx;
	x86_enter_caller(walk, guess.ip, guess.sp, true);
}
