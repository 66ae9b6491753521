/* Finds code that points sp at another stack. */
#pragma once

#include "binary/binary.h"

/* The address of an instruction of `code` that loads sp from outside its own frame, or 0. */
u64 stack_switch_find(struct binary *binary, struct region code);
