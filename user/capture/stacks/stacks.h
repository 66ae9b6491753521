/*
 * Serves every source that sends stacks (bpf/stack_walker.h): loads the tables that walks miss,
 * finishes those walks, and names the frames. A capture has one, which idles until it is used.
 */
#pragma once

#include "capture/source.h"
#include "capture/stacks/runtime.h"

struct stacks;

/* For the engine, which runs and frees it as one of its sources. */
struct stacks *stacks_new(struct catalog *catalog);
struct source *stacks_source(struct stacks *stacks);

/* A source whose programs send stacks calls this from its configure(). */
void stacks_configure(struct phasetrace_bpf *bpf);

/* Call it once, from record(), for each record_stack of your own kinds. `thread` is not nullptr. */
struct resolved_stack stacks_resolve(struct stacks *stacks, struct thread *thread,
				     const struct record_header *record);

/* The runtime must outlive the capture's records. */
void stacks_add_runtime(struct stacks *stacks, struct stack_runtime *runtime);
void stacks_code_changed(struct stacks *stacks, const struct process *process);
