/* Works out frames from the code, where a file has no unwind information: musl, and assembly. */
#pragma once

#include "binary/binary.h"
#include "unwind_rule.h"

/*
 * Follows the code from an instruction to a return, and gives the rule that holds at that
 * instruction, or RULE_NONE. `after_call` says that the address is a return address.
 */
struct unwind_rule x86_scan_for_rule(struct binary *binary, u64 address, bool after_call);

/* Where the straight run of code at a program's entry point ends. `entry` if it is no such code. */
u64 x86_entry_code_end(struct binary *binary, u64 entry);
