#include "capture/sampler.h"

#include <sys/sysinfo.h>

#include "capture/bpf_loader.h"
#include "capture/stacks/perf_events.h"
#include "capture/stacks/stacks.h"
#include "events/sample_event.h"
#include "process/target.h"
#include "util/clock.h"
#include "util/saturating.h"

/* Above this, interrupting every CPU would tax processes that nobody asked about. */
constexpr int MAX_BYSTANDER_HZ = 1100;
/* Beyond both of these, what threads' own clocks fail to sample is more than rounding. */
constexpr int TOLERATED_MISSING_SAMPLES = 50;
constexpr int TOLERATED_MISSING_PERCENT = 2;

/* The ring holds a quarter of a second of samples that each come with a copy of their stack. */
constexpr int BUFFER_BYTES_PER_HZ = 3072;
constexpr int MIN_BUFFER_BYTES = 8 << 20;
constexpr int MAX_BUFFER_BYTES = 64 << 20;

struct sampler {
	struct source source;
	struct capture *capture;
	struct perf_events events;
	bool only_in_phases;
	bool on_thread_clocks;
};

static void configure(struct source *source, struct phasetrace_bpf *bpf)
{
	const struct perf_events *events = &((struct sampler *)source)->events;
	struct timespec jiffy = {};

	clock_getres(CLOCK_MONOTONIC_COARSE, &jiffy);
	bpf->rodata->is_sampling = true;
	bpf->rodata->kernel_tick_ns = jiffy.tv_nsec;
	bpf->rodata->sample_interval_ns = NS_PER_S / events->hz;
	bpf->rodata->sampling_a_clock = sample_event_is_clock(events->name);
	bpf->rodata->sample_only_in_phases = ((struct sampler *)source)->only_in_phases;
	bpf_enable(bpf->progs.on_sample);
	stacks_configure(bpf);
}

static bool start(struct source *source, struct capture *capture, struct error *err)
{
	((struct sampler *)source)->capture = capture;
	return true;
}

static void describe(struct source *source, struct catalog *catalog,
		     struct event_capture_begin *begin)
{
	const struct perf_events *events = &((struct sampler *)source)->events;

	begin->sample_event = catalog_add_string(catalog, events->name);
	begin->sample_hz = events->hz;
}

static int program_of(const struct sampler *sampler)
{
	return bpf_program__fd(capture_bpf(sampler->capture)->progs.on_sample);
}

static bool open_on_target(struct sampler *sampler)
{
	const struct target *target = capture_target(sampler->capture);

	if (target->command)
		return perf_events_open_on_command(&sampler->events, program_of(sampler),
						   capture_command_pid(sampler->capture));
	return perf_events_open_on_processes(&sampler->events, program_of(sampler), &target->pids);
}

/*
 * A thread's own clock starts a full period anew, and so never fires in one that lives less than
 * that. A CPU's has no such bias. For other events, bystanders would steer a CPU's period.
 */
static bool ready(struct source *source, struct error *err)
{
	struct sampler *sampler = (struct sampler *)source;
	bool is_clock = sample_event_is_clock(sampler->events.name);

	if ((is_clock && sampler->events.hz <= MAX_BYSTANDER_HZ) || !open_on_target(sampler))
		return perf_events_open_on_cpus(&sampler->events, program_of(sampler), err);
	sampler->on_thread_clocks = is_clock;
	return true;
}

/* Reports the CPU time that threads' own clocks counted but never sampled, if it is much. */
static bool report_missing_samples(struct sampler *sampler)
{
	if (!sampler->on_thread_clocks)
		return false;

	u64 due = perf_events_count(&sampler->events) / (NS_PER_S / sampler->events.hz);
	u64 missing = saturating_sub(due, capture_bpf(sampler->capture)->bss->sampled_intervals);

	if (missing <= MAX(TOLERATED_MISSING_SAMPLES, due * TOLERATED_MISSING_PERCENT / 100))
		return false;
	stream_emit(capture_stream(sampler->capture), &(struct event){ .kind = EVENT_LOSS,
								       .time_ns = clock_now_ns(),
								       .loss.samples = missing });
	return true;
}

/* A target that turns out to run many short threads is better served by the CPUs' clocks. */
static void tick(struct source *source, u64 now_ns)
{
	struct sampler *sampler = (struct sampler *)source;
	struct error err;

	if (!report_missing_samples(sampler))
		return;
	sampler->on_thread_clocks = false;
	perf_events_close(&sampler->events);
	if (!perf_events_open_on_cpus(&sampler->events, program_of(sampler), &err))
		capture_abort(sampler->capture, &err);
}

static void emit_sample(struct source *source, struct thread *thread,
			const struct record_header *header, size_t size)
{
	struct capture *capture = ((struct sampler *)source)->capture;
	const struct record_stack *record = (const void *)header;

	if (header->kind != RECORD_SAMPLE || !thread)
		return;

	struct resolved_stack resolved = stacks_resolve(capture_stacks(capture), thread, header);
	struct event event = {
		.kind = EVENT_SAMPLE,
		.thread = capture_thread_id(capture, thread),
		.time_ns = header->time_ns,
		.sample = { .stack = resolved.stack,
			    .period = record->period,
			    .end = resolved.end,
			    .state = resolved.state,
			    .cpu = record->cpu,
			    .nest = capture_nest_id(capture, record->nest),
			    .cycle = record->cycle,
			    .flags = resolved.flags,
			    .virtual_thread = resolved.virtual_thread,
			    .compiling = resolved.compiling,
			    .gc_id = resolved.gc_id },
	};

	capture_amend_sample(capture, thread, &event);
	stream_emit(capture_stream(capture), &event);
}

static void stop(struct source *source)
{
	struct sampler *sampler = (struct sampler *)source;

	report_missing_samples(sampler);
	perf_events_close(&sampler->events);
}

static void sampler_free(struct source *source)
{
	perf_events_close(&((struct sampler *)source)->events);
	free(source);
}

static u32 buffer_bytes_for(u32 hz)
{
	u32 bytes = MIN_BUFFER_BYTES;

	while (bytes < MAX_BUFFER_BYTES && bytes < (u64)hz * get_nprocs() * BUFFER_BYTES_PER_HZ)
		bytes *= 2;
	return bytes;
}

struct source *sampler_new(const struct sampler_settings *settings, struct error *err)
{
	struct perf_events events;

	if (!perf_events_init(&events, settings->event, settings->hz, err))
		return nullptr;

	struct sampler *sampler = xcalloc(1, sizeof(*sampler));

	sampler->events = events;
	sampler->only_in_phases = settings->only_in_phases;
	sampler->source = (struct source){
		.buffer_bytes = buffer_bytes_for(settings->hz),
		.configure = configure,
		.start = start,
		.describe = describe,
		.ready = ready,
		.record = emit_sample,
		.tick = tick,
		.stop = stop,
		.free = sampler_free,
	};
	return &sampler->source;
}
