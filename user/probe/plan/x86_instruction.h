/* What the planner needs to know about one instruction, and what the kernel does with it. */
#pragma once

#include "binary/binary.h"
#include "x86_registers.h"

constexpr int MAX_INSTRUCTION_BYTES = 15;
constexpr int REG_COUNT = REG_SP + 1;
#define REG_BIT(reg) (1U << (reg))
constexpr u32 REGS_CALLEE_SAVED = REG_BIT(REG_BX) | REG_BIT(REG_BP) | REG_BIT(REG_12) |
				  REG_BIT(REG_13) | REG_BIT(REG_14) | REG_BIT(REG_15);
constexpr int REG_GOROUTINE = REG_14;

enum flow {
	FLOW_NEXT,
	FLOW_BRANCH, /* To `target`, or to the next instruction. */
	FLOW_JUMP,
	FLOW_CALL,
	FLOW_INDIRECT_JUMP,
	FLOW_INDIRECT_CALL,
	FLOW_RETURN,
	FLOW_STOP,
};

/* The low `bytes` of register `to` become those of `from` plus `addend`. */
struct register_move {
	u8 to;	 /* REG_NONE if the instruction does nothing of the kind. */
	u8 from; /* REG_NONE for a constant. REG_IP for an address, which is then the addend. */
	u8 bytes;
	s64 addend;
};

struct memory_access {
	u8 base; /* With REG_IP, the displacement is the address. */
	u8 index;
	u8 scale;
	bool loads;
	bool stores; /* Anywhere but in the slot that a push makes. */
	s64 displacement;
};

struct instruction {
	u64 address;
	u64 target; /* Of a direct jump or call. */
	enum flow flow;
	u8 length;
	u8 condition; /* Under which a branch is taken. */

	bool probeable; /* Every supported kernel takes a probe here, and runs it faithfully. */
	bool emulated;
	bool slow;    /* It can take longer than a probe does. */
	bool system;  /* It enters the kernel, or belongs there. */
	bool padding; /* Compilers fill gaps with it. */
	bool pops;

	u32 writes;  /* REG_BIT()s. */
	u32 updates; /* Those of `writes` whose new value depends on the old. */
	/* The register that a move, a store, or an indirect jump or call takes its value from. */
	u8 source;
	u32 compared_with; /* The constant of a comparison, or 0. */
	u8 summands[2];	   /* The registers that it adds, if that is all it does. */
	struct register_move move;
	struct memory_access memory;
};

bool instruction_decode(struct binary *binary, u64 address, struct instruction *instruction);
/* Quicker, for `code`'s first instruction. 0 if it is invalid. */
u8 instruction_length(struct region code);

/*
 * The first offset from `from` on whose bytes, taken as a direct jump, branch or call without
 * prefixes, lead into [low, high]. The size of `code` if there is none.
 */
u64 instruction_find_jump(struct region code, u64 from, u64 low, u64 high);

static inline u8 condition_negated(u8 condition)
{
	return condition ^ 1;
}

static inline u64 instruction_end(const struct instruction *instruction)
{
	return instruction->address + instruction->length;
}

static inline bool instruction_calls(const struct instruction *instruction)
{
	return instruction->flow == FLOW_CALL || instruction->flow == FLOW_INDIRECT_CALL;
}

static inline bool instruction_writes(const struct instruction *instruction, enum reg reg)
{
	return instruction->writes & REG_BIT(reg);
}

/* The address or other constant that it puts in a register, or 0. */
static inline u64 instruction_constant(const struct instruction *instruction)
{
	const struct register_move *move = &instruction->move;

	return move->from == REG_IP || move->from == REG_NONE ? move->addend : 0;
}
