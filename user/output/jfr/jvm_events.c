#include "output/jfr/jvm_events.h"

#include "output/jfr/encoding.h"
#include "util/text.h"

struct worker_span {
	u32 thread;
	u64 worker, start_ns, duration_ns;
};

struct collection {
	struct spread pauses;
	VEC(struct worker_span) spans;
};

void jfr_jvm_init(struct jfr_jvm *jvm, struct jfr_writer *writer, struct names *names)
{
	*jvm = (struct jfr_jvm){ writer, names, TABLE(struct cycle_key, struct collection) };
}

void jfr_jvm_free(struct jfr_jvm *jvm)
{
	table_each(struct collection, collection, &jvm->collections)
		vec_free(&collection->spans);
	table_free(&jvm->collections);
}

static union jfr_value text(struct jfr_jvm *jvm, u32 string)
{
	return (union jfr_value){ .text = string ? names_text(jvm->names, string) : nullptr };
}

static union jfr_value thread(struct jfr_jvm *jvm, u32 id)
{
	return (union jfr_value){ jfr_thread(jvm->writer->pools, id) };
}

static union jfr_value method(struct jfr_jvm *jvm, u32 frame)
{
	return (union jfr_value){ jfr_method(jvm->writer->pools, frame) };
}

static union jfr_value optional_int(u64 field)
{
	return (union jfr_value){ field ? present_value(field) : JFR_MINUS_ONE };
}

static struct collection *collection_of(struct jfr_jvm *jvm, u32 thread_id, u64 cycle)
{
	struct cycle_key key = cycle_key_of(jvm->names->catalog, thread_id, cycle);

	return table_put(&jvm->collections, &key);
}

static void write_pause(struct jfr_jvm *jvm, const struct event *event)
{
	const struct event_gc_pause *pause = &event->gc_pause;

	spread_add(&collection_of(jvm, event->thread, pause->cycle)->pauses, pause->duration_ns);
	jfr_event(jvm->writer, JFR_GC_PHASE_PAUSE, event->time_ns, { pause->duration_ns },
		  thread(jvm, event->thread), optional_int(pause->id), text(jvm, pause->name));
}

static void keep_worker(struct jfr_jvm *jvm, const struct event *event)
{
	const struct event_gc_worker *worker = &event->gc_worker;
	struct collection *collection = collection_of(jvm, event->thread, worker->cycle);

	if (worker->cycle)
		vec_push(&collection->spans,
			 (struct worker_span){ event->thread, worker->worker, event->time_ns,
					       worker->duration_ns });
}

static void write_parallel(struct jfr_jvm *jvm, const struct cycle *cycle, const char *name,
			   struct worker_span span)
{
	jfr_event(jvm->writer, JFR_GC_PHASE_PARALLEL, span.start_ns, { span.duration_ns },
		  thread(jvm, span.thread), { cycle->id }, { span.worker }, { .text = name });
}

/* The thread that worked under an id, or 0 if there were several or none. */
static u32 thread_of_worker(const struct collection *collection, u64 worker)
{
	u32 found = 0;

	vec_each(span, &collection->spans) {
		if (span->worker != worker)
			continue;
		if (found && found != span->thread)
			return 0;
		found = span->thread;
	}
	return found;
}

/* The JVM keeps only the durations of these. Every event needs a time, so they get the cycle's. */
static void write_rows(struct jfr_jvm *jvm, const struct cycle *cycle,
		       const struct collection *collection)
{
	for (size_t worker = 0; worker < cycle->workers.count; worker++) {
		struct worker_span span = { thread_of_worker(collection, worker), worker,
					    cycle->start_ns };

		vec_each(row, &cycle->rows) {
			u64 value = cycle_row_value(row, worker);

			if (!value || row->flags & (ROW_SERIAL | ROW_COUNT | ROW_INSTANT))
				continue;

			scoped_free char *name = text_printable(row->name);

			span.duration_ns = present_value(value);
			write_parallel(jvm, cycle, name, span);
		}
	}
}

void jfr_jvm_collection(struct jfr_jvm *jvm, const struct cycle *cycle)
{
	struct cycle_key key = cycle_key_of(jvm->names->catalog, cycle->thread, cycle->number);
	struct collection *collection = table_put(&jvm->collections, &key);

	jfr_event(jvm->writer, JFR_GARBAGE_COLLECTION, cycle->start_ns, { cycle->duration_ns },
		  thread(jvm, cycle->thread), { cycle->id }, text(jvm, cycle->name),
		  text(jvm, cycle->cause), { collection->pauses.sum }, { collection->pauses.max });
	vec_each(span, &collection->spans)
		write_parallel(jvm, cycle, "GC Worker", *span);
	write_rows(jvm, cycle, collection);
	vec_free(&collection->spans);
	table_remove(&jvm->collections, &key);
}

static void write_safepoint(struct jfr_jvm *jvm, const struct event *event)
{
	const struct event_safepoint *safepoint = &event->safepoint;
	u64 id = ++jvm->safepoint_count;

	jfr_event(jvm->writer, JFR_SAFEPOINT_SYNCHRONIZATION, event->time_ns,
		  { safepoint->reach_ns }, thread(jvm, event->thread), { id });
	jfr_event(jvm->writer, JFR_VM_OPERATION, event->time_ns + safepoint->reach_ns,
		  { safepoint->inside_ns }, thread(jvm, event->thread),
		  text(jvm, safepoint->operation), { true }, { id });
}

static const char *vm_thread_state(u64 state)
{
	if (state == STATE_IN_NATIVE)
		return "_thread_in_native";
	return state == STATE_IN_VM ? "_thread_in_vm" : "_thread_in_Java";
}

static void write_latency(struct jfr_jvm *jvm, const struct event *event)
{
	const struct event_safepoint_latency *latency = &event->safepoint_latency;
	u32 stack = jfr_stack(jvm->writer->pools, latency->stack, latency->end != STACK_COMPLETE);

	jfr_event(jvm->writer, JFR_SAFEPOINT_LATENCY, event->time_ns, { latency->latency_ns },
		  thread(jvm, event->thread), { stack },
		  { .text = vm_thread_state(latency->state) });
}

static void write_compilation(struct jfr_jvm *jvm, const struct event *event)
{
	const struct event_compilation *compiled = &event->compilation;

	jfr_event(jvm->writer, JFR_COMPILATION, event->time_ns, { compiled->duration_ns },
		  thread(jvm, event->thread), { compiled->id }, text(jvm, compiled->compiler),
		  method(jvm, compiled->method), { compiled->tier }, { compiled->succeeded },
		  { compiled->osr_bci }, jfr_optional_long(compiled->code_bytes),
		  jfr_optional_long(compiled->inlined_bytes));
}

static void write_failure(struct jfr_jvm *jvm, const struct event *event)
{
	const struct event_compilation_failure *failure = &event->compilation_failure;

	jfr_event(jvm->writer, JFR_COMPILATION_FAILURE, event->time_ns, thread(jvm, event->thread),
		  text(jvm, failure->reason), { failure->compilation });
}

static void write_compiler_phase(struct jfr_jvm *jvm, const struct event *event)
{
	const struct event_compiler_phase *phase = &event->compiler_phase;

	jfr_event(jvm->writer, JFR_COMPILER_PHASE, event->time_ns, { phase->duration_ns },
		  thread(jvm, event->thread), text(jvm, phase->name), { phase->compilation },
		  { phase->level });
}

static void write_inlining(struct jfr_jvm *jvm, const struct event *event)
{
	const struct event_inlining *inlining = &event->inlining;
	struct jfr_method_name callee = jfr_method_name(jvm->writer->pools, inlining->callee);

	jfr_event(jvm->writer, JFR_COMPILER_INLINING, event->time_ns, thread(jvm, event->thread),
		  { inlining->compilation }, method(jvm, inlining->caller),
		  { .text = callee.class }, { .text = callee.name }, { .text = callee.descriptor },
		  { inlining->succeeded }, text(jvm, inlining->message),
		  optional_int(catalog_frame(jvm->names->catalog, inlining->caller)->bci));
}

static void write_deoptimisation(struct jfr_jvm *jvm, const struct event *event)
{
	const struct event_deoptimisation *trap = &event->deoptimisation;
	const struct def_frame *frame = catalog_frame(jvm->names->catalog, trap->method);

	jfr_event(jvm->writer, JFR_DEOPTIMIZATION, event->time_ns, thread(jvm, event->thread),
		  text(jvm, trap->compiler), method(jvm, trap->method),
		  { frame->line ?: JFR_MINUS_ONE }, optional_int(frame->bci),
		  text(jvm, trap->reason), text(jvm, trap->action));
}

static void (*const handlers[EVENT_LIMIT])(struct jfr_jvm *jvm, const struct event *event) = {
	[EVENT_GC_PAUSE] = write_pause,
	[EVENT_GC_WORKER] = keep_worker,
	[EVENT_SAFEPOINT] = write_safepoint,
	[EVENT_SAFEPOINT_LATENCY] = write_latency,
	[EVENT_COMPILATION] = write_compilation,
	[EVENT_COMPILATION_FAILURE] = write_failure,
	[EVENT_COMPILER_PHASE] = write_compiler_phase,
	[EVENT_INLINING] = write_inlining,
	[EVENT_DEOPTIMISATION] = write_deoptimisation,
};

void jfr_jvm_consume(struct jfr_jvm *jvm, const struct event *event)
{
	if (handlers[event->kind])
		handlers[event->kind](jvm, event);
}
