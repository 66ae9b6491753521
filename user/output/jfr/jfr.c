/* Samples and phases as JFR events. */
#include "output/format.h"
#include "output/jfr/jvm_events.h"

struct jfr {
	struct names names;
	struct run run;
	struct cycles cycles;
	struct jfr_writer writer;
	struct jfr_jvm jvm;
};

static union jfr_value thread(struct jfr *jfr, u32 id)
{
	return (union jfr_value){ jfr_thread(jfr->writer.pools, id) };
}

static union jfr_value stack(struct jfr *jfr, u32 id, u64 end)
{
	return (union jfr_value){ jfr_stack(jfr->writer.pools, id, end != STACK_COMPLETE) };
}

static union jfr_value phase(struct jfr *jfr, u32 nest)
{
	return (union jfr_value){ .text = names_text(&jfr->names,
						     nest_name(jfr->names.catalog, nest)) };
}

/* Most tools know only the older events, so each sample is also one of those. */
static void write_sample(struct jfr *jfr, const struct event *event)
{
	const struct event_sample *sample = &event->sample;
	union jfr_value sampled = { jfr_virtual_thread(jfr->writer.pools, event->thread,
						       sample->virtual_thread) };
	union jfr_value trace = stack(jfr, sample->stack, sample->end);

	jfr_event(&jfr->writer, JFR_CPU_TIME_SAMPLE, event->time_ns, trace, sampled,
		  { !sample->stack },
		  jfr_optional_long(jfr->run.period_is_time ? present(sample->period) : 0),
		  { sample->flags & SAMPLE_APPROXIMATE });
	jfr_event(&jfr->writer,
		  sample->state == STATE_IN_NATIVE ? JFR_NATIVE_METHOD_SAMPLE
						   : JFR_EXECUTION_SAMPLE,
		  event->time_ns, sampled, trace, { jfr_runnable(jfr->writer.pools) });
}

static void write_loss(struct jfr *jfr, const struct event *event)
{
	if (event->loss.samples)
		jfr_event(&jfr->writer, JFR_CPU_TIME_SAMPLES_LOST, event->time_ns,
			  { MIN(event->loss.samples, INT32_MAX) }, thread(jfr, event->thread));
}

static void write_span(struct jfr *jfr, const struct event *event)
{
	const struct event_span *span = &event->span;

	jfr_event(&jfr->writer, JFR_SPAN, event->time_ns, { span->duration_ns },
		  thread(jfr, event->thread), phase(jfr, span->nest),
		  jfr_optional_long(span->worker), { span->items }, { span->merged ?: 1 },
		  { span->gaps_ns });
}

static void write_summary(struct jfr *jfr, const struct event *event)
{
	const struct event_summary *summary = &event->summary;

	jfr_event(&jfr->writer, JFR_PHASE_SUMMARY, event->time_ns, thread(jfr, event->thread),
		  phase(jfr, summary->nest), jfr_optional_long(summary->worker), { summary->count },
		  { summary->unfinished }, { summary->sum_ns }, { summary->self_ns },
		  { summary->items });
}

static void write_slow_call(struct jfr *jfr, const struct event *event)
{
	const struct event_slow_call *call = &event->slow_call;

	jfr_event(&jfr->writer, JFR_SLOW_CALL, event->time_ns, { call->duration_ns },
		  thread(jfr, event->thread), stack(jfr, call->stack, call->end),
		  phase(jfr, call->nest));
}

static void write_wait(struct jfr *jfr, const struct event *event)
{
	const struct event_wait *wait = &event->wait;

	jfr_event(&jfr->writer, JFR_WAIT, event->time_ns, { wait->duration_ns },
		  thread(jfr, event->thread), stack(jfr, wait->stack, wait->end),
		  phase(jfr, wait->nest), { .text = wait_kind_name(wait->kind) },
		  { .text = names_text(&jfr->names, wait->other_name) }, { wait->samples });
}

static void write_cycle(void *self, const struct cycle *cycle)
{
	struct jfr *jfr = self;

	if (cycle->flags & CYCLE_FROM_RUNTIME)
		jfr_jvm_collection(&jfr->jvm, cycle);
	else
		jfr_event(&jfr->writer, JFR_CYCLE, cycle->start_ns, { cycle->duration_ns },
			  thread(jfr, cycle->thread),
			  { .text = names_text(&jfr->names, cycle->name) }, { cycle->id });
}

static void (*const handlers[EVENT_LIMIT])(struct jfr *jfr, const struct event *event) = {
	[EVENT_SAMPLE] = write_sample,	     [EVENT_LOSS] = write_loss,
	[EVENT_SPAN] = write_span,	     [EVENT_SUMMARY] = write_summary,
	[EVENT_SLOW_CALL] = write_slow_call, [EVENT_WAIT] = write_wait,
};

static void consume(struct output *output, const struct event *event)
{
	struct jfr *jfr = output->state;

	run_consume(&jfr->run, event);
	cycles_consume(&jfr->cycles, event);
	jfr_jvm_consume(&jfr->jvm, event);
	if (handlers[event->kind])
		handlers[event->kind](jfr, event);
	if (jfr_chunk_is_full(&jfr->writer))
		jfr_end_chunk(&jfr->writer);
}

static void begin(struct output *output)
{
	struct jfr *jfr = xcalloc(1, sizeof(*jfr));

	jfr->names.catalog = output->catalog;
	run_init(&jfr->run, output->catalog);
	cycles_init(&jfr->cycles, output->catalog,
		    (struct cycle_options){ .listeners_only = true });
	vec_push(&jfr->cycles.listeners, (struct cycle_listener){ write_cycle, jfr });
	jfr->writer = (struct jfr_writer){ output->file, &jfr->run, jfr_pools_new(&jfr->names) };
	jfr_jvm_init(&jfr->jvm, &jfr->writer, &jfr->names);
	output->state = jfr;
}

static void finish(struct output *output)
{
	struct jfr *jfr = output->state;
	const struct run *run = &jfr->run;
	u64 end_ns = run_end_ns(run);

	cycles_finish(&jfr->cycles);
	vec_each(note, &run->notes)
		jfr_event(&jfr->writer, JFR_NOTE, end_ns,
			  { .text = names_text(&jfr->names, *note) });
	jfr_event(&jfr->writer, JFR_QUALITY, end_ns, { run->samples }, { run->samples_lost },
		  { run->stack_ends[STACK_COMPLETE] }, { run->events_lost });
	jfr_end_chunk(&jfr->writer);
}

static void release(struct output *output)
{
	struct jfr *jfr = output->state;

	jfr_jvm_free(&jfr->jvm);
	jfr_pools_free(jfr->writer.pools);
	vec_free(&jfr->writer.chunk);
	cycles_free(&jfr->cycles);
	run_free(&jfr->run);
	names_free(&jfr->names);
	free(jfr);
}

const struct format jfr_format = {
	.name = "jfr",
	.extensions = { ".jfr" },
	.binary = true,
	.timeline = true,
	.begin = begin,
	.consume = consume,
	.finish = finish,
	.release = release,
};
