/* What the resolver asks of machine code: where instructions begin, and who calls whom. */
#pragma once

#include "binary/binary.h"

/* False too where no known function surrounds it. A probe anywhere else corrupts the code. */
bool is_instruction_start(struct binary *binary, u64 address);

/* Whether the function takes the address of a string that begins so. */
bool function_mentions(struct binary *binary, u64 function, const char *prefix);

enum link {
	LINK_NONE,
	LINK_REACHES,  /* It calls or jumps to the other somewhere. */
	LINK_FORWARDS, /* That is the first thing that it does, with the same first argument. */
};

enum link function_link(struct binary *binary, u64 from, u64 to);
