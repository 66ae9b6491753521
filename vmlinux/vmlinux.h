/*
 * The kernel types that we read, and of each only the fields that we use. libbpf relocates the
 * accesses by name, so order and gaps do not matter, and the build needs no BTF.
 */
#pragma once

#include "uapi.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

typedef struct {
	int counter;
} atomic_t;

typedef struct {
	unsigned long sig[1];
} sigset_t;

struct pid_namespace {
	unsigned int level;
};

struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct pid {
	unsigned int level;
	struct upid numbers[1];
};

struct signal_struct {
	atomic_t live;
	unsigned int flags;
};

struct return_instance {
	unsigned long stack;
	unsigned long orig_ret_vaddr;
	struct return_instance *next;
};

struct uprobe_task {
	unsigned int depth;
	struct return_instance *return_instances;
	unsigned long vaddr;
	unsigned long xol_vaddr;
};

struct xol_area {
	unsigned long vaddr;
};

struct uprobes_state {
	struct xol_area *xol_area;
};

struct mm_struct {
	unsigned long total_vm;
	unsigned long exec_vm;
	unsigned long start_code;
	unsigned long start_stack;
	struct uprobes_state uprobes_state;
};

struct thread_struct {
	unsigned long fsbase;
};

struct hw_perf_event {
	__u64 interrupts;
};

struct perf_event {
	struct hw_perf_event hw;
};

struct bpf_perf_event_data_kern {
	struct perf_event *event;
};

struct sched_info {
	unsigned long long last_arrival;
};

struct rq {
	__u64 clock;
	__u64 prev_steal_time_rq;
	__u64 prev_irq_time;
};

struct cfs_rq {
	struct rq *rq;
	__u64 throttled_clock_pelt_time;
	__u64 throttled_clock_self_time; /* From Linux 6.5. */
};

struct sched_entity {
	__u64 sum_exec_runtime;
	__u64 prev_sum_exec_runtime;
	__u64 nr_migrations;
	struct cfs_rq *cfs_rq;
};

struct task_struct {
	unsigned int flags;
	unsigned in_execve : 1;
	int pid;
	int tgid;
	struct task_struct *parent;
	struct task_struct *group_leader;
	struct pid *thread_pid;
	char comm[16];
	struct signal_struct *signal;
	sigset_t blocked;
	struct uprobe_task *utask;
	struct mm_struct *mm;
	unsigned in_iowait : 1;
	struct sched_entity se;
	struct sched_info sched_info;
	unsigned long min_flt;
	unsigned long maj_flt;
	unsigned long nvcsw;
	unsigned long nivcsw;
	unsigned long sas_ss_sp;
	unsigned long sas_ss_size;
	struct thread_struct thread;
};

#pragma clang attribute pop
