/*
 * The return trampoline replaces a return address. That kills a program that unwinds or switches
 * stacks meanwhile, so it is used only where nothing that is mapped can do either.
 */
#pragma once

#include "binary/binary.h"

/* Completes "the file ...", as in "imports swapcontext". nullptr if the file is harmless. */
const char *stack_hazard(struct binary *binary);

/*
 * For a file that is a hazard: whether it may also unwind or switch stacks in the middle of code
 * that never calls it, as a signal handler can.
 */
bool stack_hazard_in_signals(struct binary *binary);
