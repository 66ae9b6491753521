/* Keeps the traced processes and their mappings in step with BPF's records and the kernel's. */
#pragma once

#include "capture/source.h"
#include "process/target.h"
#include "tracee.h"

struct process_listener {
	void (*changed)(void *context, struct process *process);
	void (*exited)(void *context, struct process *process);
	void (*gone)(void *context, struct process *process);
	void (*object_gone)(void *context, struct object *object);
	void *context;
};

struct processes;

struct processes *processes_new(const struct target *target, struct phasetrace_bpf *bpf,
				struct stream *stream, struct process_listener listener,
				struct error *err);
void processes_free(struct processes *processes); /* Accepts nullptr. */

/* Readable when processes_catch_up() has work. */
int processes_fd(const struct processes *processes);

/* Starts tracing the target's processes: `command_pid` from its exec on, if it is not 0. */
bool processes_add_target(struct processes *processes, u32 command_pid, struct error *err);

/* Applies the changes to mappings up to a time. Call it before handling each record. */
void processes_catch_up(struct processes *processes, u64 until_ns);
void processes_handle(struct processes *processes, const struct record_process *record);

/* Tells the listener of this process's changes if it has any, or of every process's. */
void processes_announce(struct processes *processes, struct process *process);
void processes_announce_all(struct processes *processes);

/* Reads /proc again if the kernel has dropped records. Call it with none waiting. */
void processes_repair(struct processes *processes);
/* Forgets the processes that have exited and have no threads left, and files that none maps. */
void processes_reap(struct processes *processes, u64 now_ns);
void processes_forget_all(struct processes *processes);

/* Whether any process has been part of the target. */
bool processes_matched_any(const struct processes *processes);

/* These two also find processes that are followed only in case they come to match the target. */
struct process *processes_by_id(struct processes *processes, u32 id);
struct process *processes_by_pid(struct processes *processes, u32 pid);
/* Whether it has ever been part of the target, and whether it still is. */
bool process_is_selected(const struct process *process);
bool process_is_traced(const struct process *process);

/* For a thread whose process's own record was lost. */
struct process *processes_adopt(struct processes *processes, u32 id, u32 pid, const char *comm);
/* Counts the threads that point to a process. */
void process_count_threads(struct process *process, int change);

u32 processes_catalog_id(struct processes *processes, struct process *process);
const char *process_name(const struct process *process);
