/* Decodes x86-64 instructions with Zydis. */
#pragma once

#include <Zydis/Zydis.h>

#include "binary/region.h"

enum opcode {
	OPCODE_TWO_BYTE = 0x0f,
	OPCODE_REX_B = 0x41,
	OPCODE_PUSH = 0x50,
	OPCODE_SHORT_BRANCH = 0x70,
	OPCODE_NEAR_BRANCH = 0x80,
	OPCODE_LEA = 0x8d,
	OPCODE_NOP = 0x90,
	OPCODE_CALL = 0xe8,
	OPCODE_NEAR_JUMP = 0xe9,
	OPCODE_SHORT_JUMP = 0xeb,
};

constexpr int CONDITION_BITS = 0x0f;

struct decoded {
	ZydisDecodedInstruction head;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static inline ZydisDecoder x86_decoder(void)
{
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	return decoder;
}

/* The instruction that `code` begins with. */
static inline bool x86_decode(struct region code, struct decoded *decoded)
{
	ZydisDecoder decoder = x86_decoder();

	return code.size && ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code.bytes, code.size,
								&decoded->head, decoded->operands));
}

static inline bool x86_is_register(const ZydisDecodedOperand *operand, ZydisRegister reg)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value == reg;
}

static inline bool x86_is_near_branch(u8 first, u8 second)
{
	return first == OPCODE_TWO_BYTE && (second & ~CONDITION_BITS) == OPCODE_NEAR_BRANCH;
}

/* Where the four bytes that end an instruction point. */
static inline u64 x86_near_target(struct region code, u64 distance_at)
{
	s32 distance;

	region_get(code, distance_at, &distance);
	return code.address + distance_at + sizeof(distance) + distance;
}
