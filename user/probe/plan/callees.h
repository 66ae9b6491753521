/* What is known of a called function from its name. */
#pragma once

#include "probe/plan/x86_instruction.h"

/* The GOT slot that the PLT stub at this address jumps through, or 0 if it is no stub. */
u64 callee_stub_slot(struct binary *binary, u64 address);
/* The function that a call or jump leads to, directly or through the GOT. "" if unknown. */
const char *callee_name(struct binary *binary, const struct instruction *instruction);

bool callee_never_returns(const char *name);
/* A few quick instructions that the compiler calls for a store or a read in the source. */
bool callee_stands_for_instructions(const char *name);
/* It looks at its return address, or returns to it twice. */
bool callee_needs_return_address(const char *name);
/* Allocators are the functions that programs bring their own of. */
bool callee_is_often_replaced(const char *name);
/*
 * A part of the C or C++ library that runs none of the program's code, and that unwinds only if
 * its thread is cancelled.
 */
bool callee_is_self_contained(const char *name);
/* Go's runtime grows the stack, and then runs the caller again from its start. */
bool callee_grows_stack(const char *name);
