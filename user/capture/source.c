/* What a source may ask of the engine. */
#include "capture/capture_internal.h"
#include "capture/nests.h"

void capture_abort(struct capture *capture, const struct error *err)
{
	if (!capture->failed)
		capture->failure = *err;
	capture->failed = capture->ended = true;
}

void capture_cancel(struct capture *capture, const struct error *err)
{
	capture_abort(capture, err);
	capture->cancelled = true;
	if (capture->settings.command)
		command_cancel(capture->settings.command);
}

bool capture_has_stopped(const struct capture *capture)
{
	return capture->stopped;
}

struct phasetrace_bpf *capture_bpf(struct capture *capture)
{
	return capture->bpf;
}

struct stream *capture_stream(struct capture *capture)
{
	return capture->stream;
}

struct attacher *capture_attacher(struct capture *capture)
{
	return capture->attacher;
}

struct nests *capture_nests(struct capture *capture)
{
	return capture->nests;
}

struct stacks *capture_stacks(struct capture *capture)
{
	return capture->stacks;
}

struct thread *capture_find_thread(struct capture *capture, u32 id)
{
	return threads_find(capture->threads, id);
}

struct process *capture_find_process(struct capture *capture, u32 id)
{
	struct process *process = processes_by_id(capture->processes, id);

	return process && process_is_selected(process) ? process : nullptr;
}

u32 capture_thread_id(struct capture *capture, struct thread *thread)
{
	return thread ? threads_catalog_id(capture->threads, thread) : 0;
}

u32 capture_main_thread_id(struct capture *capture, struct process *process)
{
	return threads_main_catalog_id(capture->threads, process);
}

u32 capture_nest_id(struct capture *capture, u32 nest)
{
	return nests_catalog_id(capture->nests, nest);
}

void capture_amend_sample(struct capture *capture, struct thread *thread, struct event *sample)
{
	call_sources(capture, amend_sample, thread, sample);
}

void capture_watch(struct capture *capture, int fd, void (*ready)(void *context), void *context)
{
	event_loop_watch(capture->loop, fd, WATCH_WHILE_READABLE, ready, context);
}

int capture_command_pid(const struct capture *capture)
{
	return capture->settings.command ? command_pid(capture->settings.command) : 0;
}

const struct target *capture_target(const struct capture *capture)
{
	return capture->settings.target;
}
