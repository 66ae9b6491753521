#include "capture/scheduler.h"

#include "capture/bpf_loader.h"
#include "capture/counters.h"
#include "capture/stacks/stacks.h"
#include "schedule.h"
#include "util/clock.h"
#include "util/table.h"

/* A profile wants the stack of nearly every wait. An explanation pools them, and needs few. */
constexpr int PROFILE_STACKS_A_SECOND = 4000;
constexpr int EXPLAIN_STACKS_A_SECOND = 200;

struct waiter {
	struct resolved_stack stack;
	u32 stack_generation;
	u64 stack_ns;	  /* The start of the wait that the stack is of. */
	u64 unsampled_ns; /* What its waits so far have left of a sampling interval. */
};

struct scheduler {
	struct source source;
	struct scheduler_settings settings;
	struct capture *capture;
	struct counters counters;
	struct table waiters; /* By thread id. */
	u64 stopped_ns;
};

static const char *const markers[WAIT_KINDS] = {
	[WAIT_RUNQUEUE] = "waiting for a CPU",
	[WAIT_THROTTLED] = "throttled by a CPU quota",
	[WAIT_LOCK] = "blocked on a lock",
	[WAIT_IO] = "blocked on I/O",
	[WAIT_SLEEP] = "sleeping",
	[WAIT_FAULT] = "blocked on a page fault",
	[WAIT_OTHER] = "blocked",
};

static void configure(struct source *source, struct phasetrace_bpf *bpf)
{
	struct scheduler *scheduler = (struct scheduler *)source;

	bpf_enable(bpf->progs.on_switch);
	bpf_enable(bpf->progs.on_waking);
	bpf_enable(bpf->progs.on_wakeup);
	bpf_enable(bpf->progs.on_first_wakeup);
	bpf_enable(bpf->progs.on_schedule_free);
	bpf_map__set_max_entries(bpf->maps.schedules, MAX_THREADS);
	bpf->rodata->has_schedules = true;
	bpf->rodata->send_every_wait = scheduler->settings.flags & SCHEDULING_EVERY_WAIT;
	bpf->rodata->send_no_wait = scheduler->settings.flags == SCHEDULING_SPLITS;
	bpf->rodata->stack_interval_ns = NS_PER_S / (scheduler->settings.flags & SCHEDULING_PROFILES
							     ? PROFILE_STACKS_A_SECOND
							     : EXPLAIN_STACKS_A_SECOND);
	counters_configure(&scheduler->counters, bpf);
	if (!bpf->rodata->send_no_wait)
		stacks_configure(bpf);
}

static bool start(struct source *source, struct capture *capture, struct error *err)
{
	struct scheduler *scheduler = (struct scheduler *)source;

	scheduler->capture = capture;
	return counters_open(&scheduler->counters, capture_bpf(capture), err);
}

static void describe(struct source *source, struct catalog *catalog,
		     struct event_capture_begin *begin)
{
	const struct scheduler_settings *settings = &((struct scheduler *)source)->settings;

	begin->scheduling = settings->flags;
	begin->collector_pid = getpid();
	begin->counters = catalog_add_string(catalog, settings->counters);
	if (settings->flags & SCHEDULING_PROFILES)
		begin->sample_hz = settings->hz;
}

static u32 add_marker(struct catalog *catalog, u32 stack, const char *text)
{
	struct def_frame marker = { FRAME_MARKER, catalog_add_string(catalog, text) };

	return catalog_add_stack(catalog,
				 &(struct def_stack){ stack, catalog_add_frame(catalog, &marker) });
}

static void count_as_samples(struct scheduler *scheduler, struct waiter *waiter,
			     struct event_wait *wait)
{
	struct catalog *catalog = capture_stream(scheduler->capture)->catalog;
	u64 interval_ns = NS_PER_S / scheduler->settings.hz;
	const char *link = wait->kind == WAIT_RUNQUEUE ? ", held by " : ", woken by ";
	scoped_free char *text =
		xasprintf("[%s%s%s]", markers[wait->kind], wait->other_name ? link : "",
			  catalog_string(catalog, wait->other_name));

	waiter->unsampled_ns += wait->duration_ns;
	wait->samples = waiter->unsampled_ns / interval_ns;
	wait->sampled_ns = wait->samples * interval_ns;
	waiter->unsampled_ns -= wait->sampled_ns;
	wait->stack = add_marker(catalog, wait->stack, text);
}

static void emit_wait(struct scheduler *scheduler, struct thread *thread,
		      const struct record_wait *record)
{
	struct capture *capture = scheduler->capture;
	struct waiter *waiter = table_put(&scheduler->waiters, &thread->id);
	bool has_stack = waiter->stack_ns == record->header.time_ns &&
			 waiter->stack_generation ==
				 catalog_stack_generation(capture_stream(capture)->catalog);
	u64 unthrottled_ns = record->woken_ns + record->throttled_ns;
	const struct {
		enum wait_kind kind;
		u64 start_ns, end_ns;
		struct other_thread other;
	} parts[] = {
		{ MIN(record->kind, WAIT_OTHER), record->header.time_ns, record->woken_ns,
		  record->waker },
		{ WAIT_THROTTLED, record->woken_ns, unthrottled_ns },
		{ WAIT_RUNQUEUE, unthrottled_ns, record->resumed_ns, record->holder },
	};

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		const struct other_thread *other = &parts[i].other;
		char name[COMM_BYTES + 1] = "";
		struct event event = { EVENT_WAIT, capture_thread_id(capture, thread),
				       parts[i].start_ns };

		if (parts[i].end_ns <= parts[i].start_ns)
			continue;
		memcpy(name, other->pid == thread->process->pid ? other->comm : other->process_comm,
		       COMM_BYTES);
		event.wait = (struct event_wait){
			.kind = parts[i].kind,
			.duration_ns = parts[i].end_ns - parts[i].start_ns,
			.stack = has_stack ? waiter->stack.stack : 0,
			.end = has_stack ? waiter->stack.end : STACK_NOT_TAKEN,
			.cpu = record->cpu,
			.nest = capture_nest_id(capture, record->nest),
			.cycle = record->cycle,
			.other_name = catalog_add_string(capture_stream(capture)->catalog, name),
			.other_pid = other->pid,
			.other_tid = other->tid,
		};
		if (scheduler->settings.flags & SCHEDULING_PROFILES)
			count_as_samples(scheduler, waiter, &event.wait);
		stream_emit(capture_stream(capture), &event);
	}
}

/* The innermost frames are those of our own hook. */
static u32 from_the_scheduler(const struct catalog *catalog, u32 stack)
{
	for (u32 outer = stack; outer; outer = catalog_stack(catalog, outer)->caller) {
		const struct def_frame *frame =
			catalog_frame(catalog, catalog_stack(catalog, outer)->frame);

		if (frame->kind != FRAME_KERNEL)
			break;
		if (text_equal(catalog_string(catalog, frame->function), "__schedule"))
			return outer;
	}
	return stack;
}

static void on_record(struct source *source, struct thread *thread,
		      const struct record_header *record, size_t size)
{
	struct scheduler *scheduler = (struct scheduler *)source;

	if (record->kind == RECORD_THREAD_EXIT) {
		table_remove(&scheduler->waiters, &record->thread);
	} else if (thread && record->kind == RECORD_WAIT) {
		emit_wait(scheduler, thread, (const struct record_wait *)record);
	} else if (thread && record->kind == RECORD_WAIT_STACK) {
		const struct catalog *catalog = capture_stream(scheduler->capture)->catalog;
		struct waiter *waiter = table_put(&scheduler->waiters, &thread->id);

		waiter->stack = stacks_resolve(capture_stacks(scheduler->capture), thread, record);
		waiter->stack.stack = from_the_scheduler(catalog, waiter->stack.stack);
		waiter->stack_generation = catalog_stack_generation(catalog);
		waiter->stack_ns = record->time_ns;
	}
}

static void stop(struct source *source)
{
	struct scheduler *scheduler = (struct scheduler *)source;

	scheduler->stopped_ns = clock_now_ns();
	bpf_link__destroy(take(capture_bpf(scheduler->capture)->links.on_switch));
}

static bool emit_open_wait(void *context, const void *key, const void *value)
{
	struct scheduler *scheduler = context;
	struct record_wait wait = ((const struct schedule *)value)->wait;
	struct thread *thread = capture_find_thread(scheduler->capture, wait.header.thread);

	if (!thread || thread->exited || !wait.header.time_ns)
		return false;
	wait.resumed_ns = scheduler->stopped_ns;
	wait.throttled_ns = 0;
	if (wait.woken_ns < wait.header.time_ns || wait.woken_ns > wait.resumed_ns) {
		wait.woken_ns = wait.resumed_ns;
		wait.waker = (struct other_thread){};
	}
	emit_wait(scheduler, thread, &wait);
	return false;
}

/* A thread that is still waiting has sent nothing for it, and may be the very one that is stuck. */
static bool finish(struct source *source, struct error *err)
{
	struct scheduler *scheduler = (struct scheduler *)source;

	if (scheduler->settings.flags & SCHEDULING_PROFILES)
		bpf_hash_scan(capture_bpf(scheduler->capture)->maps.schedules, emit_open_wait,
			      scheduler);
	return true;
}

static void scheduler_free(struct source *source)
{
	struct scheduler *scheduler = (struct scheduler *)source;

	counters_free(&scheduler->counters);
	table_free(&scheduler->waiters);
	free(scheduler);
}

struct source *scheduler_new(const struct scheduler_settings *settings, struct error *err)
{
	struct counters counters = {};

	if (settings->counters && !counters_parse(&counters, settings->counters, err))
		return nullptr;

	struct scheduler *scheduler = xmalloc(sizeof(*scheduler));

	*scheduler = (struct scheduler){
		.source = {
			.configure = configure,
			.start = start,
			.describe = describe,
			.record = on_record,
			.stop = stop,
			.finish = finish,
			.free = scheduler_free,
		},
		.settings = *settings,
		.counters = counters,
		.waiters = TABLE(u32, struct waiter),
	};
	return &scheduler->source;
}
