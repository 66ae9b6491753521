#include "capture/capture.h"

#include <errno.h>
#include <sys/pidfd.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include "capture/bpf_loader.h"
#include "capture/capture_internal.h"
#include "capture/holds.h"
#include "capture/nests.h"
#include "capture/stacks/stacks.h"
#include "capture/tracee_hooks.h"
#include "probe/attach/attach.h"
#include "process/own.h"
#include "util/clock.h"

constexpr u64 TICK_NS = 250 * NS_PER_MS;
constexpr int TICKS_PER_COLLECT = 2;
constexpr int USUAL_BUFFER_BYTES = 8 << 20;

static void on_process_changed(void *context, struct process *process)
{
	call_sources((struct capture *)context, process_changed, process);
}

static void on_process_exited(void *context, struct process *process)
{
	call_sources((struct capture *)context, process_exited, process);
}

static void on_process_gone(void *context, struct process *process)
{
	call_sources((struct capture *)context, process_gone, process);
}

static void on_object_gone(void *context, struct object *object)
{
	call_sources((struct capture *)context, object_gone, object);
}

static void on_record(void *context, const struct record_header *record, size_t size)
{
	struct capture *capture = context;
	const void *data = record;

	processes_catch_up(capture->processes, record->time_ns);
	if (record->kind == RECORD_PROCESS)
		processes_handle(capture->processes, data);
	else if (record->kind == RECORD_THREAD || record->kind == RECORD_THREAD_EXIT)
		threads_handle(capture->threads, data);

	struct thread *thread = threads_find(capture->threads, record->thread);

	if (thread && !process_is_traced(thread->process))
		thread = nullptr;
	if (thread)
		processes_announce(capture->processes, thread->process);
	call_sources(capture, record, thread, record, size);
}

static void drain(void *context)
{
	struct capture *capture = context;
	u64 now_ns = clock_now_ns();

	capture->backlog = ring_reader_drain(capture->ring);
	processes_catch_up(capture->processes, now_ns);
}

static void on_activity(void *context)
{
	struct capture *capture = context;

	drain(capture);
	processes_announce_all(capture->processes);
}

struct processes *capture_catch_up(struct capture *capture)
{
	drain(capture);
	processes_repair(capture->processes);
	return capture->processes;
}

static void on_target_exit(void *context)
{
	struct capture *capture = context;

	if (!--capture->running)
		capture->ended = true;
}

static void watch_exit(struct capture *capture, u32 pid)
{
	int fd = pidfd_open(pid, 0);

	if (fd < 0)
		return;
	vec_push(&capture->pidfds, fd);
	capture->running++;
	event_loop_watch(capture->loop, fd, WATCH_ONCE, on_target_exit, capture);
}

static bool add_holds(struct capture *capture, struct error *err)
{
	struct sources *sources = &capture->sources;
	bool needed = false;

	vec_each(source, sources)
		needed |= (*source)->needs_holds;
	if (!needed || !capture->settings.command)
		return true;

	struct source *holds = holds_new(command_pid(capture->settings.command), err);

	if (!holds)
		return false;
	vec_extend(sources, 1);
	memmove(sources->items + 1, sources->items, (sources->count - 1) * sizeof(*sources->items));
	sources->items[0] = holds;
	return true;
}

static u32 buffer_bytes(const struct capture *capture)
{
	u32 wanted = 0;

	vec_each(source, &capture->sources)
		wanted = MAX(wanted, (*source)->buffer_bytes ?: USUAL_BUFFER_BYTES);
	return capture->settings.buffer_bytes ?: wanted;
}

static void configure(struct capture *capture)
{
	struct phasetrace_bpf *bpf = capture->bpf;

	tracee_hooks_configure(bpf, capture->settings.target);
	bpf->rodata->ring_bytes = buffer_bytes(capture);
	bpf_map__set_max_entries(bpf->maps.ring, bpf->rodata->ring_bytes);
	call_sources(capture, configure, bpf);
}

static bool load(struct capture *capture, struct error *err)
{
	struct phasetrace_bpf *bpf = capture->bpf = bpf_open(err);

	if (!bpf)
		return false;
	configure(capture);
	capture->attacher = attacher_new(bpf->obj);
	if (!bpf_load(bpf, err))
		return false;
	capture->ring = ring_reader_new(bpf->maps.ring, on_record, capture);
	if (!capture->ring)
		return error_set(err, errno, "cannot map the kernel's event buffer");
	return tracee_hooks_attach(bpf, err);
}

static void emit_begin(struct capture *capture)
{
	struct catalog *catalog = capture->stream->catalog;
	scoped_free char *target = target_describe(capture->settings.target);
	struct utsname system = {};
	struct event event = { .kind = EVENT_CAPTURE_BEGIN, .time_ns = clock_now_ns() };

	uname(&system);
	event.capture_begin = (struct event_capture_begin){
		.wall_ns = clock_read_ns(CLOCK_REALTIME),
		.host = catalog_add_string(catalog, system.nodename),
		.kernel = catalog_add_string(catalog, system.release),
		.target = catalog_add_string(catalog, target),
		.cpus = get_nprocs(),
	};
	call_sources(capture, describe, catalog, &event.capture_begin);
	stream_emit(capture->stream, &event);
}

static bool set_up(struct capture *capture, struct error *err)
{
	const struct capture_settings *settings = &capture->settings;
	struct process_listener listener = { on_process_changed, on_process_exited, on_process_gone,
					     on_object_gone, capture };

	if (!add_holds(capture, err))
		return false;
	own_raise_descriptor_limit();
	if (!load(capture, err) ||
	    !(capture->processes = processes_new(settings->target, capture->bpf, capture->stream,
						 listener, err)))
		return false;
	capture->threads = threads_new(capture->processes, capture->bpf, capture->stream);
	capture->nests = nests_new(capture->bpf, capture->stream);
	capture->loop = event_loop_new();
	/* Records gather until BPF asks for a wake-up, or the next tick. */
	event_loop_watch(capture->loop, bpf_map__fd(capture->bpf->maps.ring), WATCH_WAKEUPS,
			 on_activity, capture);
	capture_watch(capture, processes_fd(capture->processes), on_activity, capture);

	vec_each(source, &capture->sources)
		if ((*source)->start && !(*source)->start(*source, capture, err))
			return false;
	emit_begin(capture);
	if (!processes_add_target(capture->processes, capture_command_pid(capture), err))
		return false;
	vec_each(pid, &settings->target->pids)
		watch_exit(capture, *pid);
	capture->ended = settings->target->pids.count && !capture->running;
	on_activity(capture);
	vec_each(source, &capture->sources)
		if (!capture->failed && (*source)->ready && !(*source)->ready(*source, err))
			return false;
	if (capture->failed)
		*err = capture->failure;
	return !capture->failed;
}

bool capture_check_host(struct error *err)
{
	return bpf_check_privileges(err) && proc_check_mounted(err) && own_check_clock(err);
}

struct capture *capture_start(const struct capture_settings *settings, struct sources *sources,
			      struct stream *stream, struct error *err)
{
	struct capture *capture = xmalloc(sizeof(*capture));

	*capture = (struct capture){ .settings = *settings, .sources = *sources, .stream = stream };
	*sources = (struct sources){};
	capture->stacks = stacks_new(stream->catalog);
	vec_push(&capture->sources, stacks_source(capture->stacks));
	if (set_up(capture, err))
		return capture;
	capture_free(capture);
	return nullptr;
}

static void collect(struct capture *capture, u64 now_ns)
{
	threads_report_losses(capture->threads, capture->stopped, drain, capture);
	processes_repair(capture->processes);
	call_sources(capture, collect, now_ns);
	threads_reap(capture->threads);
	processes_reap(capture->processes, now_ns);
}

static void stop(struct capture *capture)
{
	capture->stopped = true;
	call_sources(capture, stop);
	/* No program is running any more after this, so the counts are final. */
	probes_await_removal(capture->attacher);
}

static void finish(struct capture *capture)
{
	struct event end = { .kind = EVENT_CAPTURE_END, .time_ns = clock_now_ns() };
	struct error err;
	int status;

	stop(capture);
	collect(capture, end.time_ns);
	if (target_is_narrowed(capture->settings.target) &&
	    !processes_matched_any(capture->processes))
		stream_note(capture->stream, "No process matched: check the name, or the cgroup.");
	vec_each(source, &capture->sources)
		if ((*source)->finish && !(*source)->finish(*source, &err))
			capture_abort(capture, &err);
	threads_report_losses(capture->threads, false, drain, capture);
	if (capture->settings.command && command_has_exited(capture->settings.command, &status))
		end.capture_end.exit_status = present(status);
	end.capture_end.collector_cpu_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
	stream_emit(capture->stream, &end);
}

bool capture_run(struct capture *capture, void (*tick)(void *context, u64 now_ns), void *context,
		 struct error *err)
{
	const struct capture_settings *settings = &capture->settings;
	u64 now_ns = clock_now_ns(), next_tick_ns = now_ns + TICK_NS, ticks = 0;
	u64 deadline_ns = settings->duration_ns ? now_ns + settings->duration_ns : UINT64_MAX;

	if (settings->command) {
		watch_exit(capture, command_pid(settings->command));
		command_release(settings->command);
	}
	while (!capture->ended && now_ns < deadline_ns) {
		event_loop_wait(capture->loop,
				capture->backlog ? 0 : MIN(next_tick_ns, deadline_ns));
		if (capture->backlog)
			on_activity(capture);
		now_ns = clock_now_ns();
		if (now_ns < next_tick_ns)
			continue;
		on_activity(capture);
		call_sources(capture, tick, now_ns);
		if (++ticks % TICKS_PER_COLLECT == 0)
			collect(capture, now_ns);
		tick(context, now_ns);
		next_tick_ns = clock_now_ns() + TICK_NS;
	}
	finish(capture);
	*err = capture->failure;
	return !capture->failed;
}

void capture_free(struct capture *capture)
{
	if (!capture)
		return;
	if (capture->processes)
		processes_forget_all(capture->processes);
	call_sources(capture, free);
	vec_free(&capture->sources);
	vec_each(fd, &capture->pidfds)
		close(*fd);
	vec_free(&capture->pidfds);
	nests_free(capture->nests);
	threads_free(capture->threads);
	processes_free(capture->processes);
	attacher_free(capture->attacher);
	ring_reader_free(capture->ring);
	phasetrace_bpf__destroy(capture->bpf);
	event_loop_free(capture->loop);
	free(capture);
}

void capture_end(struct capture *capture)
{
	capture->ended = true;
}

bool capture_was_cancelled(const struct capture *capture)
{
	return capture->cancelled;
}
