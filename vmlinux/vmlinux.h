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

struct uprobe_task {
	unsigned int depth;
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
};

#pragma clang attribute pop
