/* Puts uprobes into one process, with uprobe_multi where the kernel has it. */
#pragma once

#include "process/process.h"

struct bpf_object;
struct bpf_program;

struct probe_point {
	u64 address;
	u64 semaphore; /* The address of a USDT semaphore, or 0. */
	u64 cookie;
};

struct probe_request {
	const struct bpf_program *program; /* It is loaded now, if it was not with its object. */
	const struct process *process;
	struct object *object;
	const struct probe_point *points;
	size_t count;
	bool on_return;
};

/* The kernel's handles. All zeroes is none. */
struct probe_links {
	int *items;
	size_t count;
	size_t capacity;
};

struct attacher;

/* Call before the object is loaded: how a program attaches is fixed then. */
struct attacher *attacher_new(struct bpf_object *object);
/* Waits until every probe that was removed is gone. Accepts nullptr. */
void attacher_free(struct attacher *attacher);

/*
 * Adds to `links`, which the caller removes even after a failure. The cause is ESRCH if the
 * process has gone, and ENOTSUP if the kernel refuses one of the instructions.
 *
 * Probes can fire in a vfork child, or in the next program after an exec, so a BPF program must
 * check its process. They may fall silent once process->live_tid changes: attach again then.
 */
bool probes_attach(struct attacher *attacher, const struct probe_request *request,
		   struct probe_links *links, struct error *err);

/* After ENOTSUP: finds the points that the kernel refuses, without leaving any probe in. */
void probes_find_refused(struct attacher *attacher, const struct probe_request *request,
			 void (*refused)(void *context, u64 address), void *context);

/* Returns at once. The kernel takes tens of milliseconds, of which the probes fire for few. */
void probes_remove(struct attacher *attacher, struct probe_links *links);
/* Waits until the probes removed so far are gone. */
void probes_await_removal(struct attacher *attacher);

bool kernel_has_uprobe_multi(void);
