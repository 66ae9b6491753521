#pragma once

constexpr int WORD_BYTES = 8;

/* One more than the register's word in the kernel's struct pt_regs. */
enum reg {
	REG_NONE,
	REG_15,
	REG_14,
	REG_13,
	REG_12,
	REG_BP,
	REG_BX,
	REG_11,
	REG_10,
	REG_9,
	REG_8,
	REG_AX,
	REG_CX,
	REG_DX,
	REG_SI,
	REG_DI,
	REG_IP = 17,
	REG_FLAGS = 19,
	REG_SP,
	REG_LIMIT = 22,
};

/* REG_NONE unless DWARF's number stands for a general register. */
static inline enum reg register_of_dwarf(__u64 number)
{
	const __u8 registers[] = { REG_AX, REG_DX, REG_CX, REG_BX, REG_SI, REG_DI, REG_BP, REG_SP,
				   REG_8,  REG_9,  REG_10, REG_11, REG_12, REG_13, REG_14, REG_15 };

	return number < sizeof(registers) ? registers[number] : REG_NONE;
}

/* CONDITION_FIRST plus the low four bits of a Jcc opcode. Flipping the lowest bit negates it. */
enum condition {
	CONDITION_ALWAYS = 0,
	CONDITION_FIRST = 16,
};

static inline int condition_holds(__u8 condition, __u64 flags)
{
	__u32 carry = flags & 1, parity = flags >> 2 & 1, zero = flags >> 6 & 1;
	__u32 sign = flags >> 7 & 1, overflow = flags >> 11 & 1, less = sign ^ overflow;
	__u32 tests = overflow | carry << 1 | zero << 2 | (carry | zero) << 3 | sign << 4 |
		      parity << 5 | less << 6 | (less | zero) << 7;

	return condition == CONDITION_ALWAYS || ((tests >> (condition >> 1 & 7) ^ condition) & 1);
}
