/* The system call that a thread stopped under ptrace is in. */
#pragma once

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/user.h>

#include "util/base.h"

/* Negative outside a system call. */
static inline long syscall_number(int tid)
{
	return ptrace(PTRACE_PEEKUSER, tid, offsetof(struct user_regs_struct, orig_rax), 0);
}

static inline bool syscall_was_interrupted(int tid)
{
	return ptrace(PTRACE_PEEKUSER, tid, offsetof(struct user_regs_struct, rax), 0) == -EINTR &&
	       syscall_number(tid) >= 0;
}

/* The kernel then repeats the call, unless a handler runs after all. */
static inline void syscall_restart(int tid)
{
	const long erestartnohand = 514;

	ptrace(PTRACE_POKEUSER, tid, offsetof(struct user_regs_struct, rax), -erestartnohand);
}
