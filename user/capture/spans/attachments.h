/* Keeps each process's probes in step with what it maps. */
#pragma once

#include "capture/spans/probe_sets.h"

/* Which probes a process is to have. */
struct probe_wishes {
	u32 hot_list;	 /* Phases that attach apart from the rest: see probe_sets_add_list(). */
	bool hot_paused; /* Those are to be out for now. */
	bool no_trampoline;
};

struct attachments;

struct attachments *attachments_new(struct capture *capture, struct probe_sets *sets,
				    struct error *err);
void attachments_free(struct attachments *attachments); /* Accepts nullptr. */

/* Returns whether a file that had no probes in the process now has. */
bool attachments_update(struct attachments *attachments, struct process *process,
			const struct probe_wishes *wishes);

/* Returns whether the process ever had probes. */
bool attachments_remove(struct attachments *attachments, const struct process *process);
void attachments_remove_all(struct attachments *attachments);

void attachments_forget_object(struct attachments *attachments, struct object *object);
