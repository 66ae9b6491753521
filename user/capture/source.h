/*
 * A source is one kind of measurement: spans, samples, a runtime. It owns some BPF programs and
 * record kinds, and turns the records into events. The engine runs any set of them, on one thread.
 */
#pragma once

#include "events/stream.h"
#include "process/process.h"
#include "record.h"

struct capture;
struct phasetrace_bpf;

/* A thread that BPF has announced. */
struct thread {
	u32 id;
	u32 tid;
	struct process *process;
};

/* Every hook may be NULL. */
struct source {
	/*
	 * Before loading. No program loads unless a source turns it on, and large maps are
	 * declared with one entry for their source to size.
	 */
	void (*configure)(struct source *self, struct phasetrace_bpf *bpf);
	/* After loading, before any process is seen. */
	bool (*start)(struct source *self, struct capture *capture, struct error *err);
	/*
	 * A traced process is new, or has mapped more code. If `held`, it is our command or a
	 * descendant, stopped until this returns: at fork, exec, or before a library's
	 * constructors.
	 */
	void (*process_changed)(struct source *self, struct process *process, bool held);
	/* The processes that existed at the start have been seen. Failing ends the capture. */
	bool (*ready)(struct source *self, struct error *err);
	/* Every source sees every record. `thread` is NULL if the record names none that we know.
	 */
	void (*record)(struct source *self, struct thread *thread,
		       const struct record_header *record, size_t size);
	/* About four times a second. */
	void (*tick)(struct source *self, u64 now_ns);
	/* After its last record. */
	void (*process_gone)(struct source *self, struct process *process);
	/* No process has mapped it for a while, and it is about to be closed. */
	void (*object_gone)(struct source *self, struct object *object);
	/* Stop producing. The remaining records follow, then finish(), then process_gone(). */
	void (*stop)(struct source *self);
	/* Emit what is still held. Failing makes the run fail, after its report. */
	bool (*finish)(struct source *self, struct error *err);
	void (*free)(struct source *self);
};

struct phasetrace_bpf *capture_bpf(struct capture *capture);
struct stream *capture_stream(struct capture *capture);

/* The catalog's id for a thread, and for a process's main thread. */
u32 capture_thread_id(struct capture *capture, struct thread *thread);
u32 capture_main_thread_id(struct capture *capture, struct process *process);

/* The catalog's id for a nest as BPF numbers it (bpf/open_spans.h). 0 stays 0. */
u32 capture_nest_id(struct capture *capture, u32 nest);

/* Calls `ready` whenever the descriptor is readable, until it is closed. */
void capture_watch(struct capture *capture, int fd, void (*ready)(void *context), void *context);

/* Ends the capture with this error, once the current hook returns. */
void capture_abort(struct capture *capture, const struct error *err);

/* The pid of our command while it waits to exec, or 0 for any other target. */
int capture_command_pid(const struct capture *capture);
