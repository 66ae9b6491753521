/* The files of a target that is looked at rather than traced. */
#pragma once

#include "process/objects.h"

/* All zeroes is an empty set. */
struct file_set {
	struct objects *objects;
	struct process process;	       /* As if one process mapped them all. */
	VEC(struct binary *) binaries; /* Each file that can take probes, once. */
};

bool file_set_add_file(struct file_set *files, const char *path, struct error *err);
/* What a running process maps. */
bool file_set_add_process(struct file_set *files, u32 pid, struct error *err);
/* The program that a shell would run, and the libraries that it would start with. */
bool file_set_add_command(struct file_set *files, const char *command, struct error *err);
void file_set_free(struct file_set *files);
