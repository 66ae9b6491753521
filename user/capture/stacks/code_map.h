/* Tells BPF which code one process maps, and remembers where BPF was out of date. */
#pragma once

#include "capture/stacks/runtime.h"
#include "util/table.h"

/* What the processes' maps share. */
struct code_map_writer {
	int fd; /* Of `code_maps`. */
	u32 last_serial;
	const struct stack_runtimes *runtimes;
	struct table files; /* What we know of those that walks have met, by object id. */
};

/* All zeroes is a process that BPF knows nothing of. */
struct process_code {
	u32 serial;
	u64 mapped_pages; /* As of its latest miss. */
	u64 complete_at_pages;
	VEC(struct mapped_code) published;
	VEC(u64) wanted; /* Starts of the mappings that walks have met, oldest first. */
	/* Maps up to this serial were wrong somewhere between these addresses. */
	u32 stale_serial;
	bool stale_without_witness;
	u64 stale_start;
	u64 stale_end;
};

struct code_map_writer code_map_writer_make(const struct stack_runtimes *runtimes);
void code_map_writer_forget(struct code_map_writer *writer, const struct object *object);
void code_map_writer_free(struct code_map_writer *writer);

/* A walk has met this mapping. */
void process_code_want(struct process_code *code, struct code_map_writer *writer,
		       const struct mapping *mapping);
/* Writes the process's code_map, if that changes it. */
void process_code_publish(struct process_code *code, struct code_map_writer *writer,
			  const struct process *process);
void process_code_withdraw(struct process_code *code, struct code_map_writer *writer,
			   const struct process *process);

/* Ends a walk at the first frame that BPF may have taken for the code that was there before. */
void process_code_cut_stale(const struct process_code *code, struct record_stack *record);
