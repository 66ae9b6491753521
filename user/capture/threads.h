/* The threads that BPF has announced, and what they have lost. */
#pragma once

#include "capture/processes.h"

struct threads;

struct threads *threads_new(struct processes *processes, struct phasetrace_bpf *bpf,
			    struct stream *stream);
void threads_free(struct threads *threads); /* Accepts nullptr. */

/* RECORD_THREAD or RECORD_THREAD_EXIT. */
void threads_handle(struct threads *threads, const struct record_thread *record);

/* nullptr unless it is known, and its process is part of the target. */
struct thread *threads_find(struct threads *threads, u32 id);

u32 threads_catalog_id(struct threads *threads, struct thread *thread);
u32 threads_main_catalog_id(struct threads *threads, struct process *process);

/*
 * Emits LOSS events, and catches up with threads whose records were lost. `drain` must handle
 * the records that are waiting.
 */
void threads_report_losses(struct threads *threads, bool final, void (*drain)(void *context),
			   void *context);

/* Forgets the threads that have exited. */
void threads_reap(struct threads *threads);
