#include "hotspot/x86_calls.h"

#include "binary/x86_decode.h"

constexpr int CALL_BYTES = 5;
/* The linker pads with it where it has made a call through the GOT a direct one. */
constexpr int PREFIX_ADDRESS_SIZE = 0x67;

static void find_opcode(struct calls *calls, struct region code, u8 opcode, const u64 *functions,
			size_t count)
{
	const u8 *end = code.bytes + code.size - (CALL_BYTES - 1);

	for (const u8 *at = code.bytes; (at = memchr(at, opcode, end - at)); at++) {
		u64 offset = at - code.bytes, target = x86_near_target(code, offset + 1);

		for (size_t i = 0; i < count; i++)
			if (target == functions[i])
				vec_push(calls,
					 (struct call){ code.address + offset, functions[i],
							at > code.bytes &&
								at[-1] == PREFIX_ADDRESS_SIZE });
	}
}

struct calls calls_find(struct region code, const u64 *functions, size_t count)
{
	struct calls calls = {};

	if (count && code.size >= CALL_BYTES) {
		find_opcode(&calls, code, OPCODE_CALL, functions, count);
		find_opcode(&calls, code, OPCODE_NEAR_JUMP, functions, count);
	}
	return calls;
}
