/* Finds each process's perf map, and keeps up with it. */
#pragma once

#include "process/process.h"
#include "util/table.h"

struct generated_names {
	struct table processes;
};

struct generated_names generated_names_make(void);
void generated_names_free(struct generated_names *names);

/* If the process may generate code, notes where its map would be, as it may be gone by then. */
void generated_names_watch(struct generated_names *names, const struct process *process);
void generated_names_forget(struct generated_names *names, const struct process *process);

/* The name of code that was running at `time_ns`, or nullptr. It lasts until the next call. */
const char *generated_name_at(struct generated_names *names, const struct process *process,
			      u64 address, u64 time_ns);
