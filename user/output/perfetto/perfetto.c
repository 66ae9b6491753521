/* Which slices each event becomes in a Perfetto trace. */
#include "output/format.h"
#include "output/perfetto/trace.h"

static const char scheduling_track[] = "Scheduling";

/* The end of a thread's latest wait. */
struct resumed {
	u64 time_ns, cycle;
};

struct perfetto {
	struct trace trace;
	struct run run;
	struct cycles cycles;
	VEC(struct resumed) resumed; /* By thread. */
};

static const char *text(struct trace *trace, u32 string)
{
	return names_text(&trace->names, string);
}

static const char *method_name(struct trace *trace, u32 frame)
{
	return names_or_unknown(&trace->names, catalog_frame(trace->catalog, frame)->function);
}

static u64 unless_zero(u64 number)
{
	return number ? present(number) : 0;
}

static struct slice cycle_slice(struct trace *trace, const struct cycle *cycle)
{
	return (struct slice){
		.thread = cycle->thread,
		.of_process = true,
		.track = "Cycles",
		.category = "cycle",
		.name = text(trace, cycle->name),
		.start_ns = cycle->start_ns,
		.duration_ns = cycle->duration_ns,
		.annotations = { { "id", present(cycle->id) },
				 { "cause", .text = text(trace, cycle->cause) } },
	};
}

static struct slice span_slice(struct trace *trace, const struct event_span *span)
{
	return (struct slice){
		.track = span->merged ? "Merged spans" : nullptr,
		.category = "span",
		.name = text(trace, nest_name(trace->catalog, span->nest)),
		.duration_ns = span->duration_ns,
		.annotations = { { "worker", span->worker },
				 { "items", unless_zero(span->items) },
				 { "merged", unless_zero(span->merged) },
				 { "gaps_ns", unless_zero(span->gaps_ns) } },
	};
}

static struct slice wait_slice(struct trace *trace, const struct event_wait *wait)
{
	bool blocked = wait->kind >= WAIT_LOCK;

	return (struct slice){
		.track = scheduling_track,
		.category = "scheduling",
		.name = blocked			       ? "Blocked"
			: wait->kind == WAIT_THROTTLED ? "Throttled"
						       : "Waiting for a CPU",
		.duration_ns = wait->duration_ns,
		.annotations = { { "reason", .text = wait_kind_name(wait->kind) },
				 { blocked ? "woken_by" : "cpu_held_by",
				   .text = text(trace, wait->other_name) },
				 { "next_cpu", present(wait->cpu) } },
	};
}

static struct slice slow_call_slice(struct trace *trace, const struct event_slow_call *call)
{
	return (struct slice){
		.track = "Slow calls",
		.category = "slow_call",
		.name = text(trace, nest_name(trace->catalog, call->nest)),
		.duration_ns = call->duration_ns,
		.annotations = { { "caller",
				   .text = method_name(
					   trace,
					   catalog_stack(trace->catalog, call->stack)->frame) } },
	};
}

static struct slice pause_slice(struct trace *trace, const struct event_gc_pause *pause)
{
	return (struct slice){
		.of_process = true,
		.track = "GC pauses",
		.category = "gc_pause",
		.name = text(trace, pause->name),
		.duration_ns = pause->duration_ns,
		.annotations = { { "id", pause->id },
				 { "cause", .text = text(trace, pause->cause) } },
	};
}

static struct slice gc_worker_slice(const struct event_gc_worker *worker)
{
	return (struct slice){
		.category = "gc_worker",
		.name = "GC Worker",
		.duration_ns = worker->duration_ns,
		.annotations = { { "worker", present(worker->worker) } },
	};
}

static struct slice safepoint_slice(struct trace *trace, const struct event_safepoint *safepoint)
{
	u32 last = catalog_thread_name(trace->catalog, safepoint->last_thread);

	return (struct slice){
		.of_process = true,
		.track = "Safepoints",
		.category = "safepoint",
		.name = text(trace, safepoint->operation),
		.duration_ns = safepoint->reach_ns + safepoint->inside_ns,
		.annotations = { { "reach_ns", present(safepoint->reach_ns) },
				 { "last_thread", .text = text(trace, last) } },
	};
}

static struct slice compilation_slice(struct trace *trace, const struct event_compilation *compiled)
{
	return (struct slice){
		.category = "compilation",
		.name = method_name(trace, compiled->method),
		.duration_ns = compiled->duration_ns,
		.annotations = { { "id", present(compiled->id) },
				 { "tier", present(compiled->tier) },
				 { "osr_bci", compiled->osr_bci },
				 { "succeeded", present(compiled->succeeded) },
				 { "code_bytes", compiled->code_bytes } },
	};
}

static struct slice compiler_phase_slice(struct trace *trace,
					 const struct event_compiler_phase *phase)
{
	return (struct slice){
		.category = "compiler_phase",
		.name = text(trace, phase->name),
		.duration_ns = phase->duration_ns,
	};
}

static struct slice deoptimisation_slice(struct trace *trace,
					 const struct event_deoptimisation *trap)
{
	return (struct slice){
		.category = "deoptimisation",
		.name = "Deoptimisation",
		.instant = true,
		.annotations = { { "method", .text = method_name(trace, trap->method) },
				 { "reason", .text = text(trace, trap->reason) },
				 { "action", .text = text(trace, trap->action) } },
	};
}

static struct slice remark(const char *name)
{
	return (struct slice){
		.of_process = true,
		.track = "Data quality",
		.category = "quality",
		.name = name,
		.instant = true,
	};
}

static struct slice loss_slice(const struct event_loss *loss)
{
	struct slice slice = remark("Lost");

	slice.annotations[0] = (struct annotation){ "samples", present(loss->samples) };
	slice.annotations[1] = (struct annotation){ "events", present(loss->events) };
	return slice;
}

/* It has no name if the event has no place on a timeline. */
static struct slice slice_of(struct trace *trace, const struct event *event)
{
	switch (event->kind) {
	case EVENT_SPAN:
		return span_slice(trace, &event->span);
	case EVENT_WAIT:
		return wait_slice(trace, &event->wait);
	case EVENT_SLOW_CALL:
		return slow_call_slice(trace, &event->slow_call);
	case EVENT_GC_PAUSE:
		return pause_slice(trace, &event->gc_pause);
	case EVENT_GC_WORKER:
		return gc_worker_slice(&event->gc_worker);
	case EVENT_SAFEPOINT:
		return safepoint_slice(trace, &event->safepoint);
	case EVENT_COMPILATION:
		return compilation_slice(trace, &event->compilation);
	case EVENT_COMPILER_PHASE:
		return compiler_phase_slice(trace, &event->compiler_phase);
	case EVENT_DEOPTIMISATION:
		return deoptimisation_slice(trace, &event->deoptimisation);
	case EVENT_LOSS:
		return loss_slice(&event->loss);
	default:
		return (struct slice){};
	}
}

static void write_cycle(void *self, const struct cycle *cycle)
{
	struct slice slice = cycle_slice(self, cycle);

	trace_slice(self, &slice);
}

/* A thread ran between two of its waits, if no wait between them can have gone unsent. */
static void write_running(struct perfetto *perfetto, const struct event *event)
{
	const struct run *run = &perfetto->run;
	struct resumed *resumed = vec_at(&perfetto->resumed, event->thread);
	bool known = (event->wait.cycle && event->wait.cycle == resumed->cycle) ||
		     (run->captures.count &&
		      vec_last(&run->captures)->begin.scheduling & SCHEDULING_EVERY_WAIT);

	if (known && resumed->time_ns && resumed->time_ns < event->time_ns)
		trace_slice(&perfetto->trace,
			    &(struct slice){
				    .thread = event->thread,
				    .track = scheduling_track,
				    .category = "scheduling",
				    .name = "Running",
				    .start_ns = resumed->time_ns,
				    .duration_ns = event->time_ns - resumed->time_ns,
			    });
	*resumed = (struct resumed){ event->time_ns + event->wait.duration_ns, event->wait.cycle };
}

static void consume(struct output *output, const struct event *event)
{
	struct perfetto *perfetto = output->state;
	struct trace *trace = &perfetto->trace;

	run_consume(&perfetto->run, event);
	cycles_consume(&perfetto->cycles, event);
	if (event->kind == EVENT_WAIT)
		write_running(perfetto, event);
	if (event->kind == EVENT_SAMPLE) {
		trace_sample(trace, event);
	} else if (event->kind == EVENT_THREAD_NAME) {
		trace_rename_thread(trace, event->thread);
	} else {
		struct slice slice = slice_of(trace, event);

		slice.thread = event->thread;
		slice.start_ns = event->time_ns;
		if (slice.name)
			trace_slice(trace, &slice);
	}
	if (trace->out.count >= BYTES_FLUSH_SIZE)
		bytes_flush(&trace->out, output->file);
}

static void begin(struct output *output)
{
	struct perfetto *perfetto = xcalloc(1, sizeof(*perfetto));
	struct trace *trace = &perfetto->trace;
	size_t packet = trace_packet(trace);

	proto_number(&trace->out, PACKET_SEQUENCE_FLAGS, SEQUENCE_STATE_CLEARED);
	proto_end(&trace->out, packet);
	trace->catalog = trace->names.catalog = output->catalog;
	trace_tracks_init(trace);
	run_init(&perfetto->run, output->catalog);
	cycles_init(&perfetto->cycles, output->catalog,
		    (struct cycle_options){ .listeners_only = true });
	vec_push(&perfetto->cycles.listeners, (struct cycle_listener){ write_cycle, trace });
	output->state = perfetto;
}

static void write_quality(struct trace *trace, const struct run *run)
{
	struct slice slice = remark("Totals");
	const struct annotation totals[] = {
		{ "samples", present(run->samples) },
		{ "samples_lost", present(run->samples_lost) },
		{ "stacks_complete", present(run->stack_ends[STACK_COMPLETE]) },
		{ "events_lost", present(run->events_lost) },
	};

	slice.start_ns = run->start_ns;
	memcpy(slice.annotations, totals, sizeof(totals));
	trace_slice(trace, &slice);
	vec_each(note, &run->notes) {
		slice = remark(text(trace, *note));
		slice.start_ns = run->start_ns;
		trace_slice(trace, &slice);
	}
}

static void finish(struct output *output)
{
	struct perfetto *perfetto = output->state;

	cycles_finish(&perfetto->cycles);
	write_quality(&perfetto->trace, &perfetto->run);
	bytes_flush(&perfetto->trace.out, output->file);
}

static void release(struct output *output)
{
	struct perfetto *perfetto = output->state;

	trace_tracks_free(&perfetto->trace);
	trace_samples_free(&perfetto->trace);
	names_free(&perfetto->trace.names);
	vec_free(&perfetto->trace.out);
	vec_free(&perfetto->resumed);
	cycles_free(&perfetto->cycles);
	run_free(&perfetto->run);
	free(perfetto);
}

const struct format perfetto_format = {
	.name = "perfetto",
	.extensions = { ".pftrace", ".perfetto", ".perfetto-trace" },
	.binary = true,
	.timeline = true,
	.begin = begin,
	.consume = consume,
	.finish = finish,
	.release = release,
};
