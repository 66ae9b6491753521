/* What /proc says of a process. Any of it may vanish at any moment. */
#pragma once

#include "process/objects.h"

struct pids {
	u32 *items;
	size_t count;
	size_t capacity;
};

/* Fails if /proc belongs to another PID namespace than ours. */
bool proc_check_mounted(struct error *err);

/* Each appends to `pids`. */
void proc_list_processes(struct pids *pids);
void proc_list_threads(u32 pid, struct pids *pids);

/* The whole of /proc/PID/NAME, or nullptr. The caller frees it. */
char *proc_read(u32 pid, const char *name);
/* What follows "KEY:" in /proc/PID/status, or nullptr. The caller frees it. */
char *proc_status(u32 pid, const char *key);
/* The last number there, or 0. */
u64 proc_status_number(u32 pid, const char *key, int base);

/* The time since its fork, or UINT64_MAX once it has gone. */
u64 proc_age_ns(u32 pid);

/* The text of /proc/TID/cgroup, or nullptr once the thread is exiting. The caller frees it. */
char *proc_memberships(u32 tid);

/* The main thread, or else another, or 0. `leaving` is 0, or an earlier answer that now exits. */
u32 proc_live_tid(u32 pid, u32 leaving);

/* Whether we lack the right to look into a thread's memory and files. */
bool proc_is_forbidden(u32 tid);

/* Visits each executable mapping. False, with errno set, if they cannot be read. */
bool proc_visit_code(u32 tid, void (*visit)(void *context, const struct mapped_file *file),
		     void *context);

/* The link to the very file that is mapped, even if it is deleted. The caller frees it. */
char *proc_map_file_path(u32 tid, const struct mapped_file *file);

/* Opens a regular file by a thread's own path for it, without leaving its root. Or -1. */
int proc_open_in_root(u32 tid, const char *path);
