/* What processes.c, which follows records, shares with processes_from_proc.c. */
#pragma once

#include "capture/processes.h"
#include "process/mapping_watch.h"
#include "util/table.h"

struct tracee {
	struct process process;
	char comm[COMM_BYTES + 1];
	char *memberships; /* Its cgroups. */
	u32 parent_pid;
	u32 thread_count;
	u32 catalog_id;
	bool selected; /* It is part of the target, or has been. */
	bool has_left;
	bool changed;
	bool announced;
	bool in_exec;
	/* The kernel maps the next program before BPF hears of the exec. */
	struct mappings next_mappings;
};

struct processes {
	const struct target *target;
	struct phasetrace_bpf *bpf;
	struct stream *stream;
	struct process_listener listener;
	struct objects *objects;
	struct mapping_watch *watch;
	struct table by_id;
	struct table by_pid; /* The latest to have each. */
	VEC(u32) changed_ids;
	u64 repaired_losses;
	bool selected_any;
	bool mappings_lost;
	bool noted_unopened;
	u32 host;
};

struct tracee *tracee_find(const struct table *table, u32 key);
/* The id of whichever traced process has the pid at this moment, or 0. */
u32 tracee_id_in_bpf(const struct processes *processes, u32 pid);

struct tracee *tracee_add(struct processes *processes, u32 id, u32 pid, const char *comm);
void tracee_select_if_matching(struct processes *processes, struct tracee *tracee, u64 time_ns);
void tracee_mark_exited(struct processes *processes, struct tracee *tracee); /* Accepts nullptr. */
