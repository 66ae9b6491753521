/* What the span programs do at one probed instruction. The planner fills it in. */
#pragma once

#include "x86_registers.h"

/*
 * A value that is read at a site: base + index * scale + offset[0]. Then, `loads` times, the
 * value becomes the memory at it, plus the next offset. The last load reads `size` bytes. The
 * result is cut to `size` bytes and extended. All zeroes is "no operand".
 */
constexpr int OPERAND_MAX_LOADS = 2;
struct operand {
	__s64 offset[OPERAND_MAX_LOADS + 1];
	__u8 size;
	__u8 is_signed;
	__u8 base;  /* enum reg. REG_IP is the address of the probed instruction. */
	__u8 index; /* enum reg */
	__u8 scale;
	__u8 loads;
	__u8 padding[2];
};

constexpr int SITE_ARGUMENTS = 6;

/* Each may be read at the entry or at the exit, except where noted. */
enum operand_use {
	OPERAND_WORKER,
	OPERAND_ITEMS,
	OPERAND_NAME,	   /* The address of a string that names the phase. */
	OPERAND_NAME_SIZE, /* Its length, where it has no NUL at its end (Go). */
	OPERAND_GROUP,	   /* A number that is appended to the name. */
	OPERAND_FILTER,	   /* The span counts only if this passes the site's comparison. */
	OPERAND_KEY,	   /* Pairs entry and exit under PAIR_BY_KEY. */
	OPERAND_RESULT,	   /* Exit only, for slow calls. */
	OPERAND_ARGUMENT,  /* Entry only, for slow calls: the first of SITE_ARGUMENTS. */
	OPERAND_USES = OPERAND_ARGUMENT + SITE_ARGUMENTS,
};

enum comparison {
	COMPARE_EQUAL,
	COMPARE_UNEQUAL,
	COMPARE_LESS,
	COMPARE_LESS_OR_EQUAL,
	COMPARE_GREATER,
	COMPARE_GREATER_OR_EQUAL,
	COMPARE_ANY_BIT,
};

enum site_role {
	SITE_ENTER,
	SITE_EXIT,
};

enum pairing {
	PAIR_BY_FRAME,	   /* A function: by the stack position of its return address. */
	PAIR_BY_GOROUTINE, /* A Go function: by r14, and that position within the goroutine's stack.
			    */
	PAIR_BY_THREAD,	   /* Two points on one thread. */
	PAIR_BY_KEY,	   /* Two points on any threads of the process, by OPERAND_KEY. */
};

/* Most describe the function, and are set on its entry sites. */
enum site_flags {
	/* Its exit is the return trampoline. */
	SITE_TRAMPOLINE = 1,
	/* A loop leads back here: a hit in a frame whose span is open is no new call. */
	SITE_LOOPS = 2,
	/* A tail call can lead back here: such a hit finishes the open span and begins another. */
	SITE_REENTERS = 4,
	/*
	 * The site is at a call of the function, whose length is returns[0], or in
	 * the straight line after one.
	 */
	SITE_IN_CALLER = 8,
	/* It is the rest of another function of the phase: a hit from there is no new call. */
	SITE_CONTINUES = 32,
	/* Some of its exits are direct, and others set the trampoline at a tail call. */
	SITE_TAIL_TRAMPOLINE = 16,
	/* The capture sets these two: the site is a return probe; each span is a cycle. */
	SITE_AT_TRAMPOLINE = 64,
	SITE_IS_CYCLE = 128,
};

/*
 * Where no trampoline may be set, a function that leaves by a jump is seen to end in its callers.
 * These exit sites apply to the spans that return to one of the site's `returns`.
 */
enum handover {
	HANDOVER_NONE,
	HANDOVER_AT_JUMP,   /* Such a span stays open, and any other ends here. */
	HANDOVER_AT_RETURN, /* It ends here, in the caller. */
	HANDOVER_AT_CALL,   /* It never returned, as the same call is being made again. */
};

constexpr int SITE_RETURNS = 14;

struct site {
	__u8 role;
	__u8 pairing;
	__u8 flags;
	/* At a conditional jump, the site acts only under this enum condition. */
	__u8 condition;
	/* frame_base + frame_offset is where the return address is, or was at a trampoline. */
	__u8 frame_base; /* enum reg */
	__u8 comparison;
	__u16 operand_mask; /* Bit N: operands[N] is in use. */
	__s32 frame_offset;

	/* The capture fills in these four. */
	__u32 phase;
	__u32 next; /* Another site at the same instruction, which acts after this one; or 0. */
	__u32 cost_ns;
	__u64 slow_ns;

	/* Only calls that have passed the function's entry get to this exit. */
	__u16 follows_entry;
	__u16 handover;
	__u32 return_count;
	__s32 returns[SITE_RETURNS]; /* From the probed instruction. */

	__s64 compared_with;
	struct operand operands[OPERAND_USES];
};
