/* Control groups of either version, as /proc/PID/cgroup lists them. */
#pragma once

#include "util/error.h"

struct cgroup {
	char *path;    /* Within its hierarchy. */
	char *options; /* A version 1 mount's, which name its controllers. nullptr for version 2. */
};

/* Takes a cgroup's directory, or a path below the usual mount point. */
bool cgroup_find(struct cgroup *cgroup, const char *path, struct error *err);
void cgroup_free(struct cgroup *cgroup);

/* `memberships` is the text of /proc/PID/cgroup. */
bool cgroup_contains(const struct cgroup *cgroup, const char *memberships);

/* The path to report for a process, or nullptr for the root. The caller frees these. */
char *cgroup_path_of(const char *memberships);
/* The short id of the container that a path names, or nullptr. */
char *cgroup_container_of(const char *path);
