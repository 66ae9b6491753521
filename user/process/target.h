/* Which processes to trace. */
#pragma once

#include "process/cgroup.h"
#include "process/proc_fs.h"

/* A command or pids, each with what it starts from now on; or else every process that matches. */
struct target {
	char **command;
	struct pids pids;
	bool every_process;
	/* These two narrow `every_process`, if set. */
	struct cgroup cgroup;
	const char *name_pattern;
};

/* Adds a list such as "812,813", after checking that each is a running process. */
bool target_add_pids(struct target *target, const char *list, struct error *err);
void target_free(struct target *target);

static inline bool target_is_narrowed(const struct target *target)
{
	return target->cgroup.path || target->name_pattern;
}

/* A process is part of the target if both hold. `memberships` (cgroup.h) may be nullptr. */
bool target_has_cgroup(const struct target *target, const char *memberships);
/* `program` is its executable's file name, or nullptr. */
bool target_has_name(const struct target *target, const char *comm, const char *program);

/* In words, for a report. The caller frees it. */
char *target_describe(const struct target *target);
