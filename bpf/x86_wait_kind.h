/* Tells what a thread is blocked on from the system call that it is in. */
#pragma once

#include "common.h"
#include "wait_kind.h"

enum {
	SYS_pause = 34,
	SYS_nanosleep = 35,
	SYS_wait4 = 61,
	SYS_semop = 65,
	SYS_fcntl = 72,
	SYS_flock = 73,
	SYS_rt_sigtimedwait = 128,
	SYS_rt_sigsuspend = 130,
	SYS_futex = 202,
	SYS_semtimedop = 220,
	SYS_clock_nanosleep = 230,
	SYS_waitid = 247,
	SYS_futex_waitv = 449,
	SYS_futex_wait = 455,
};

constexpr int TASK_INTERRUPTIBLE = 1;
constexpr int TASK_UNINTERRUPTIBLE = 2;

static __always_inline const struct pt_regs *user_registers(struct task_struct *task)
{
	return (const struct pt_regs *)bpf_task_pt_regs(task);
}

/* Negative if an exception or interrupt brought the thread into the kernel. */
static __always_inline long system_call(struct task_struct *task)
{
	return user_registers(task)->orig_ax;
}

static __always_inline enum wait_kind blocked_on(struct task_struct *task, __u32 state)
{
	bool interruptible = state & TASK_INTERRUPTIBLE;
	bool for_device = BPF_CORE_READ_BITFIELD_PROBED(task, in_iowait);

	if (!task->mm)
		return for_device ? WAIT_IO : WAIT_OTHER;
	if (system_call(task) < 0)
		return for_device || state & TASK_UNINTERRUPTIBLE ? WAIT_FAULT : WAIT_OTHER;
	switch (system_call(task)) {
	case SYS_futex:
	case SYS_futex_wait:
	case SYS_futex_waitv:
	case SYS_semop:
	case SYS_semtimedop:
	case SYS_fcntl:
	case SYS_flock:
		return WAIT_LOCK;
	case SYS_nanosleep:
	case SYS_clock_nanosleep:
	case SYS_pause:
	case SYS_rt_sigsuspend:
	case SYS_rt_sigtimedwait:
		return WAIT_SLEEP;
	case SYS_wait4:
	case SYS_waitid:
		return WAIT_OTHER;
	default:
		/* Other calls wait for a descriptor, or for one of the kernel's own locks. */
		return for_device || interruptible ? WAIT_IO : WAIT_OTHER;
	}
}
