/* The stubs through which a binary calls into libraries. They have no symbols of their own. */
#pragma once

#include "binary/binary.h"

/* Visits each stub, with the GOT slot that it jumps through. */
void plt_visit(struct binary *binary,
	       void (*visit)(void *context, struct region stub, u64 slot_address), void *context);
