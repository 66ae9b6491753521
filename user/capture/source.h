/*
 * A source is one kind of measurement: spans, samples, a runtime. It owns some BPF programs and
 * record kinds, and turns the records into events. The engine runs any set of them, on one thread.
 */
#pragma once

#include "events/stream.h"
#include "process/process.h"
#include "record.h"

struct attacher;
struct capture;
struct nests;
struct phasetrace_bpf;
struct stacks;
struct target;

/* A thread that BPF has announced. */
struct thread {
	u32 id;
	u32 tid;
	struct process *process;
	bool exited;
};

/* Enough for the records of processes and threads. */
constexpr int LEAST_BUFFER_BYTES = 1 << 20;

/* Every hook but `free` may be nullptr. */
struct source {
	/* Our command has to be held at each enum hold_point. */
	bool needs_holds;
	/* The ring buffer that it wants, if not the usual 8 MiB. */
	u32 buffer_bytes;

	/*
	 * Before loading. No program loads unless a source turns it on, and large maps are
	 * declared with one entry for their source to size.
	 */
	void (*configure)(struct source *self, struct phasetrace_bpf *bpf);
	/* After loading, before any process is seen. */
	bool (*start)(struct source *self, struct capture *capture, struct error *err);
	/* Fills in its part of CAPTURE_BEGIN, which follows start(). */
	void (*describe)(struct source *self, struct catalog *catalog,
			 struct event_capture_begin *begin);
	/*
	 * A traced process is new, or has mapped more code. If it has a `hold`, it is our command
	 * or a descendant, and stays stopped until this returns.
	 */
	void (*process_changed)(struct source *self, struct process *process);
	/* The processes that existed at the start have been seen. Failing ends the capture. */
	bool (*ready)(struct source *self, struct error *err);
	/*
	 * Every source sees every record. `thread` is nullptr if the record names none that we
	 * know.
	 */
	void (*record)(struct source *self, struct thread *thread,
		       const struct record_header *record, size_t size);
	/* Every source sees each SAMPLE before it is emitted, and may add what it knows. */
	void (*amend_sample)(struct source *self, struct thread *thread, struct event *sample);
	/* About four times a second. */
	void (*tick)(struct source *self, u64 now_ns);
	/*
	 * Twice a second, and before finish(): emit what BPF has aggregated. Threads and processes
	 * that have exited are forgotten after this.
	 */
	void (*collect)(struct source *self, u64 now_ns);
	/* Its program has exited or been replaced. Records of its last moments may still follow. */
	void (*process_exited)(struct source *self, struct process *process);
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
struct attacher *capture_attacher(struct capture *capture);
struct nests *capture_nests(struct capture *capture);
struct stacks *capture_stacks(struct capture *capture);

/* By their ids in BPF. nullptr if they are unknown, forgotten or no part of the target. */
struct thread *capture_find_thread(struct capture *capture, u32 id);
struct process *capture_find_process(struct capture *capture, u32 id);

/* The catalog's id for a thread, or 0 for nullptr, and for a process's main thread. */
u32 capture_thread_id(struct capture *capture, struct thread *thread);
u32 capture_main_thread_id(struct capture *capture, struct process *process);

/* The catalog's id for a nest as BPF numbers it (bpf/open_spans.h). 0 stays 0. */
u32 capture_nest_id(struct capture *capture, u32 nest);

void capture_amend_sample(struct capture *capture, struct thread *thread, struct event *sample);

/* Calls `ready` whenever the descriptor is readable, until it is closed. */
void capture_watch(struct capture *capture, int fd, void (*ready)(void *context), void *context);

/* Ends the capture with this error, once the current hook returns. */
void capture_abort(struct capture *capture, const struct error *err);
/* The same, with no report. Our command is ended: it must not have reached its own code. */
void capture_cancel(struct capture *capture, const struct error *err);

/* The pid of our command, or 0 for any other target. */
int capture_command_pid(const struct capture *capture);
const struct target *capture_target(const struct capture *capture);
/* From stop() on, process_changed() still tells of late records, but nothing may be attached. */
bool capture_has_stopped(const struct capture *capture);
