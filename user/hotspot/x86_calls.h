/* Finds the direct calls and tail calls of some functions, in one quick pass over the code. */
#pragma once

#include "binary/binary.h"
#include "util/vec.h"

struct call {
	u64 address; /* It may be bytes that only look like a call: see is_instruction_start(). */
	u64 function;
	bool may_begin_earlier; /* By one byte, if that is a prefix. */
};

struct calls {
	struct call *items;
	size_t count;
	size_t capacity;
};

struct calls calls_find(struct region code, const u64 *functions, size_t count);
