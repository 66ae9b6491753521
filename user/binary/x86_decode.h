/* Decodes x86-64 instructions with Zydis. */
#pragma once

#include <Zydis/Zydis.h>

#include "binary/region.h"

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
