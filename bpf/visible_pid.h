/* A task's ids as the collector's PID namespace sees them. */
#pragma once

#include "common.h"

constexpr int PF_EXITING = 0x4;

extern __u64 our_namespace;
extern __u32 our_level;

static inline void read_upid(struct pid *pid, __u32 level, int *number, __u64 *namespace)
{
	struct upid *upid = (void *)pid + bpf_core_field_offset(struct pid, numbers) +
			    (__u64)level * bpf_core_type_size(struct upid);

	*number = BPF_CORE_READ(upid, nr);
	*namespace = (__u64)BPF_CORE_READ(upid, ns);
}

/* 0 if we cannot see the task. */
static inline __u32 visible_tid(struct task_struct *task)
{
	struct pid *pid = BPF_CORE_READ(task, thread_pid);
	__u64 namespace;
	int number;

	if (!pid || BPF_CORE_READ(pid, level) < our_level)
		return 0;
	read_upid(pid, our_level, &number, &namespace);
	return namespace == our_namespace ? number : 0;
}

static inline __u32 visible_pid(struct task_struct *task)
{
	return visible_tid(BPF_CORE_READ(task, group_leader));
}
