/* Notices a phase that matches nothing: at the start where that is certain, else at the end. */
#pragma once

#include "capture/spans/probe_sets.h"

/* The files that have been searched, for near matches. All zeroes is none. */
struct searched_files {
	struct object **items;
	size_t count;
	size_t capacity;
};

void searched_files_add(struct searched_files *files, const struct process *process);
void searched_files_free(struct searched_files *files);

enum phase_search {
	PHASES_FOUND,
	PHASE_MAY_APPEAR, /* In a library or program that has not been mapped yet. */
	PHASE_MISSING,
};

/* Unless all are found, `err` says which is not. */
enum phase_search phases_check(const struct phase_specs *specs, const struct probe_sets *sets,
			       const struct searched_files *files, struct error *err);
