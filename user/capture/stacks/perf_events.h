/* The perf events that run a BPF program at a rate. */
#pragma once

#include "capture/stacks/perf_event_names.h"
#include "process/proc_fs.h"

struct perf_events {
	const char *name;
	u32 hz;
	struct perf_event_kind kind;
	VEC(int) fds;
};

/* Fails if there is no such event, or this machine cannot sample on it at that rate. */
bool perf_events_init(struct perf_events *events, const char *name, u32 hz, struct error *err);

/* Each takes the program's descriptor. This one interrupts whatever runs, on every CPU. */
bool perf_events_open_on_cpus(struct perf_events *events, int program, struct error *err);

/*
 * These two interrupt only some threads and whatever they start: a command from its exec on, or
 * all threads of some processes. If that cannot be done, nothing is left open.
 */
bool perf_events_open_on_command(struct perf_events *events, int program, u32 pid);
bool perf_events_open_on_processes(struct perf_events *events, int program,
				   const struct pids *pids);

/* What they have counted so far, in threads that have exited too. */
u64 perf_events_count(const struct perf_events *events);

void perf_events_close(struct perf_events *events);
