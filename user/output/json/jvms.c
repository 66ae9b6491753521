/* Each JVM's totals, and a list for each kind of its events. */
#include "output/json/report.h"

static void string_key(struct json *json, const char *key, const struct catalog *catalog, u32 id)
{
	json_string_if(json, key, catalog_string(catalog, id));
}

static void method_keys(struct json *json, const char *name_key, const char *descriptor_key,
			const struct catalog *catalog, u32 frame)
{
	string_key(json, name_key, catalog, catalog_frame(catalog, frame)->function);
	string_key(json, descriptor_key, catalog, catalog_frame(catalog, frame)->descriptor);
}

static void pause_keys(struct json *json, const struct catalog *catalog, const struct event *event)
{
	json_optional(json, "id", event->gc_pause.id);
	string_key(json, "name", catalog, event->gc_pause.name);
	string_key(json, "cause", catalog, event->gc_pause.cause);
	json_number(json, "duration_ns", event->gc_pause.duration_ns);
}

static void worker_keys(struct json *json, const struct catalog *catalog, const struct event *event)
{
	json_number(json, "worker", event->gc_worker.worker);
	json_number(json, "duration_ns", event->gc_worker.duration_ns);
}

static void safepoint_keys(struct json *json, const struct catalog *catalog,
			   const struct event *event)
{
	u32 last = event->safepoint.last_thread;

	string_key(json, "operation", catalog, event->safepoint.operation);
	json_number(json, "reach_ns", event->safepoint.reach_ns);
	json_number(json, "inside_ns", event->safepoint.inside_ns);
	json_number_if(json, "last_tid", last, catalog_thread(catalog, last)->tid);
	string_key(json, "last_thread", catalog, catalog_thread_name(catalog, last));
}

static void compilation_keys(struct json *json, const struct catalog *catalog,
			     const struct event *event)
{
	const struct event_compilation *compilation = &event->compilation;

	json_number(json, "id", compilation->id);
	method_keys(json, "method", "descriptor", catalog, compilation->method);
	string_key(json, "compiler", catalog, compilation->compiler);
	json_number(json, "tier", compilation->tier);
	json_bool(json, "osr", compilation->osr_bci);
	json_optional(json, "osr_bci", compilation->osr_bci);
	json_bool(json, "succeeded", compilation->succeeded);
	json_number(json, "duration_ns", compilation->duration_ns);
	json_optional(json, "code_bytes", compilation->code_bytes);
	json_optional(json, "inlined_bytes", compilation->inlined_bytes);
}

static void failure_keys(struct json *json, const struct catalog *catalog,
			 const struct event *event)
{
	json_number(json, "compilation", event->compilation_failure.compilation);
	string_key(json, "reason", catalog, event->compilation_failure.reason);
}

static void deoptimisation_keys(struct json *json, const struct catalog *catalog,
				const struct event *event)
{
	const struct event_deoptimisation *trap = &event->deoptimisation;

	method_keys(json, "method", "descriptor", catalog, trap->method);
	json_optional(json, "bci", catalog_frame(catalog, trap->method)->bci);
	string_key(json, "compiler", catalog, trap->compiler);
	string_key(json, "reason", catalog, trap->reason);
	string_key(json, "action", catalog, trap->action);
}

static void phase_keys(struct json *json, const struct catalog *catalog, const struct event *event)
{
	const struct event_compiler_phase *phase = &event->compiler_phase;

	json_number(json, "compilation", phase->compilation);
	string_key(json, "compiler", catalog, phase->compiler);
	string_key(json, "name", catalog, phase->name);
	json_number(json, "level", phase->level);
	json_number(json, "duration_ns", phase->duration_ns);
}

static void inlining_keys(struct json *json, const struct catalog *catalog,
			  const struct event *event)
{
	const struct event_inlining *inlining = &event->inlining;

	json_number(json, "compilation", inlining->compilation);
	method_keys(json, "caller", "caller_descriptor", catalog, inlining->caller);
	json_optional(json, "bci", catalog_frame(catalog, inlining->caller)->bci);
	method_keys(json, "callee", "callee_descriptor", catalog, inlining->callee);
	json_number(json, "depth", inlining->depth);
	json_bool(json, "succeeded", inlining->succeeded);
	string_key(json, "message", catalog, inlining->message);
}

static const struct event_list {
	const char *key;
	enum event_kind kind;
	void (*keys)(struct json *json, const struct catalog *catalog, const struct event *event);
} lists[] = {
	{ "pauses", EVENT_GC_PAUSE, pause_keys },
	{ "gc_workers", EVENT_GC_WORKER, worker_keys },
	{ "safepoints", EVENT_SAFEPOINT, safepoint_keys },
	{ "compilations", EVENT_COMPILATION, compilation_keys },
	{ "compilation_failures", EVENT_COMPILATION_FAILURE, failure_keys },
	{ "deoptimisations", EVENT_DEOPTIMISATION, deoptimisation_keys },
	{ "compiler_phases", EVENT_COMPILER_PHASE, phase_keys },
	{ "inlining", EVENT_INLINING, inlining_keys },
};

static void write_list(struct json *json, const struct analysis *analysis,
		       const struct event_list *list)
{
	struct event event;

	json_array(json, list->key);
	for (size_t i = 0; jvms_event(&analysis->jvms, list->kind, i, &event); i++) {
		json_object_line(json, nullptr);
		list->keys(json, analysis->catalog, &event);
		json_number(json, "start_ns", run_offset_ns(&analysis->run, event.time_ns));
		json_thread_keys(json, analysis->catalog, event.thread);
		json_end(json);
	}
	json_end(json);
}

static void write_summary(struct json *json, const struct catalog *catalog,
			  const struct jvm_summary *jvm)
{
	json_object(json, nullptr);
	json_number(json, "pid", thread_process(catalog, jvm->thread)->pid);
	json_number_if(json, "version", jvm->about.version, jvm->about.version);
	string_key(json, "release", catalog, jvm->about.release);
	string_key(json, "collector", catalog, jvm->about.collector);
	json_number(json, "watched_ns", jvm_watched_ns(jvm));
	json_number(json, "unfinished_compilations", jvm->compilations_unfinished);
	json_object_line(json, "pauses");
	json_number(json, "count", jvm->pauses.count);
	json_number(json, "sum_ns", jvm->pauses.sum_ns);
	json_distribution_keys(json, &jvm->pause_durations);
	json_end(json);
	json_end(json);
}

void json_jvms(struct json *json, const struct analysis *analysis)
{
	json_array(json, "jvms");
	vec_each(jvm, &analysis->jvms.list)
		write_summary(json, analysis->catalog, jvm);
	json_end(json);
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		write_list(json, analysis, &lists[i]);
}
