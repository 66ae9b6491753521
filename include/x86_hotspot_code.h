/*
 * The instructions with which HotSpot's generated code builds and removes frames. `before` is the
 * eight bytes that end at an address and `at` those that begin there, as little-endian numbers.
 */
#pragma once

#include "walker_hooks.h"
#include "x86_opcodes.h"

WALK_INLINE __u64 x86_first(__u64 bytes, int count)
{
	return bytes & ((1ULL << 8 * count) - 1);
}

WALK_INLINE __u64 x86_last(__u64 bytes, int count)
{
	return bytes >> 8 * (WORD_BYTES - count);
}

/* Direct, through a register, or through memory at a displacement of one or four bytes. */
WALK_INLINE bool x86_ends_in_call(__u64 before)
{
	const __u64 any_register = 0xf8ff;

	return (__u8)x86_last(before, 5) == X86_CALL ||
	       (x86_last(before, 2) & any_register) == 0xd0ff ||
	       (x86_last(before, 3) & any_register) == 0x50ff ||
	       (x86_last(before, 6) & any_register) == 0x90ff;
}

/* How much an instruction subtracts from sp, or 0. */
WALK_INLINE __u64 x86_reserved_bytes(__u64 at)
{
	if (x86_first(at, 3) == X86_SUB_SP_BYTE)
		return (__u8)(at >> 24);
	return x86_first(at, 3) == X86_SUB_SP_INT ? (__u32)(at >> 24) : 0;
}

/* mov %eax, -N(%rsp) */
WALK_INLINE bool x86_probes_stack(__u64 at)
{
	return (at & 0xff000000ffffff) == 0xff000000248489;
}

/* The end of a safepoint poll or of a check for exceptions, and then ret. */
WALK_INLINE bool x86_checks_and_returns(__u64 at)
{
	return (at & 0xff00000000f0ff) == 0xc300000000800f || /* jcc */
	       (at & 0xff00000000ffff) == 0xc3000000000585 || /* test %eax, N(%rip) */
	       x86_first(at, 4) == 0xc3028541;		      /* test %eax, (%r10) */
}

WALK_INLINE bool x86_frame_was_removed(__u64 before, __u64 at)
{
	const __u64 compare_in_thread = 0x7f8149, either_width = 0xfffdff;

	if (x86_last(before, 1) == X86_LEAVE)
		return (at & either_width) == compare_in_thread;
	return x86_last(before, 1) == X86_POP_BP &&
	       (x86_first(x86_last(before, 5), 3) == X86_ADD_SP_BYTE ||
		x86_first(before, 3) == X86_ADD_SP_INT);
}

/* How many of the next two instructions pop a register. C1 passes two words to one stub so. */
WALK_INLINE __u32 x86_pending_pops(__u64 at)
{
	const __u8 high_register = 0x41, pop = 0x58, any_register = 0xf8;
	__u32 count = 0;

	for (; count < 2; count++, at >>= 8) {
		if ((__u8)at == high_register)
			at >>= 8;
		if ((at & any_register) != pop)
			break;
	}
	return count;
}

WALK_FUNCTION int x86_frame_stage(__u64 before, __u64 at, __u64 frame_bytes)
{
	__u64 reserved = x86_reserved_bytes(at);

	if ((__u8)at == X86_POP_BP || x86_first(at, 3) == X86_SET_BP_OTHER ||
	    (reserved && reserved == frame_bytes - 2 * WORD_BYTES))
		return STAGE_BP_PUSHED;
	if ((__u8)at == X86_PUSH_BP || (__u8)at == X86_RETURN || x86_probes_stack(at) ||
	    reserved == frame_bytes - WORD_BYTES || x86_checks_and_returns(at) ||
	    x86_frame_was_removed(before, at))
		return STAGE_ABSENT;
	/* C2 reserves a small frame first, and then stores bp in it. */
	if (x86_reserved_bytes(x86_last(before, 7)) == frame_bytes - WORD_BYTES)
		return STAGE_BP_UNSAVED;
	return STAGE_BUILT;
}

/*
 * The interpreter returns with leave; pop %r13; mov %rbx, %rsp; jmp *%r13. From a native method it
 * uses rdi and r11.
 */
constexpr __u64 X86_INTERPRETER_POPS_RETURN = 0xe38b485d41;
constexpr __u32 X86_NATIVE_POPS_RETURN = 0xe38b495f;
constexpr __u64 X86_NATIVE_RESTORES_SP = 0xe7ffe38b49;
constexpr int X86_NATIVE_RETURNS = 0xe7ff;
