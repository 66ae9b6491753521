/* An index of a file's direct calls, by their target. */
#include "binary/internal.h"
#include "binary/x86_decode.h"
#include "util/sorted.h"

static int by_target(const void *a, const void *b)
{
	const struct direct_call *left = a, *right = b;

	return COMPARE(left->target, right->target) ?: COMPARE(left->address, right->address);
}

static void add_calls(struct binary *binary, struct region code)
{
	const u8 *at = code.bytes, *end = code.bytes + code.size;

	for (; (at = memchr(at, OPCODE_CALL, end - at)); at++) {
		u64 offset = at - code.bytes, target = x86_near_target(code, offset + 1);

		if (target - code.address < code.size)
			vec_push(&binary->calls, { target, code.address + offset });
	}
}

const struct direct_call *binary_calls_of(struct binary *binary, u64 target, size_t *count)
{
	if (first_use(&binary->loaded.calls)) {
		struct region code;

		for (size_t i = 0; (code = binary_code(binary, i)).size; i++)
			add_calls(binary, code);
		vec_sort(&binary->calls, by_target);
	}

	const struct direct_call *calls = binary->calls.items;
	size_t first = count_leading(binary->calls.count, at, calls[at].target < target);
	size_t end = vec_count_up_to(&binary->calls, target);

	*count = end - first;
	return *count ? calls + first : nullptr;
}
