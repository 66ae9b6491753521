/* The key "java": the frame view, and what the samples of JVMs were doing. */
#include "output/json/report.h"

static void method_keys(struct json *json, const struct catalog *catalog, u32 frame)
{
	const struct def_frame *fields = catalog_frame(catalog, frame);

	json_string(json, "function", name_or_unknown(catalog, fields->function));
	json_string_if(json, "descriptor", catalog_string(catalog, fields->descriptor));
}

static void pid_key(struct json *json, const struct catalog *catalog, u32 process)
{
	json_number(json, "pid", catalog_process(catalog, process)->pid);
}

static void place_keys(struct json *json, const struct catalog *catalog,
		       const struct java_method *method, struct java_place place)
{
	const struct def_frame *frame = catalog_frame(catalog, place.frame);
	u64 cost = java_frame_cost(method, frame->kind);

	json_number(json, "number", place.number);
	json_string(json, "kind", java_kind_name(frame->kind));
	json_real(json, "distance", place.distance);
	json_string_if(json, "file", catalog_string(catalog, frame->file));
	json_number_if(json, "line", frame->line, frame->line);
	json_optional(json, "bci", frame->bci);
	json_number_if(json, "invocations", method->has_counters, method->counters.invocations);
	json_number_if(json, "backedges", method->has_counters, method->counters.backedges);
	json_bool(json, "lower_bound", method->counters.lower_bound);
	json_number_if(json, "cost_bytes", cost, cost);
}

static void write_method(struct json *json, const struct catalog *catalog,
			 const struct java_method *method)
{
	json_object_line(json, nullptr);
	pid_key(json, catalog, method->process);
	method_keys(json, catalog, method->frame);
	place_keys(json, catalog, method, method->hottest);
	json_number_if(json, "tier", method->has_counters, method->counters.tier);
	json_number_if(json, "bytecode_bytes", method->has_counters,
		       method->counters.bytecode_bytes);
	json_number(json, "total", method->total);
	json_object(json, "self");
	for (int kind = FRAME_JAVA_INTERPRETED; java_kind_name(kind); kind++)
		json_number(json, java_kind_name(kind), java_method_samples(method, kind));
	json_end(json);
	json_end(json);
}

static void write_stack(struct json *json, const struct frame_view *view,
			const struct java_stack *stack)
{
	json_object(json, nullptr);
	pid_key(json, view->catalog, stack->process);
	json_number(json, "samples", stack->samples);
	json_array(json, "frames");
	for (struct java_cursor cursor = { stack->stack };
	     java_cursor_next(&cursor, view->catalog);) {
		json_object_line(json, nullptr);
		method_keys(json, view->catalog, cursor.place.frame);
		place_keys(json, view->catalog,
			   frame_view_method(view, stack->process, cursor.place.frame),
			   cursor.place);
		json_end(json);
	}
	json_end(json);
	json_end(json);
}

/* Without `id_key`, the tallies are of methods. */
static void write_tallies(struct json *json, const struct catalog *catalog, const char *key,
			  const struct tallies *tallies, const char *id_key)
{
	json_array(json, key);
	vec_each(tally, &tallies->list) {
		json_object_line(json, nullptr);
		pid_key(json, catalog, tally->key.detail);
		if (id_key)
			json_number(json, id_key, tally->key.name);
		else
			method_keys(json, catalog, tally->key.name);
		json_number(json, "samples", tally->count);
		json_end(json);
	}
	json_end(json);
}

static void write_latencies(struct json *json, const struct analysis *analysis)
{
	const struct java_samples *samples = &analysis->java_samples;

	json_object(json, "safepoint_latency");
	json_number(json, "count", samples->safepoint_latencies.count);
	json_distribution_keys(json, &samples->safepoint_latencies);
	json_array(json, "longest");
	vec_each(leader, &samples->longest_latencies) {
		json_object(json, nullptr);
		json_thread_keys(json, analysis->catalog, leader->event.thread);
		json_number(json, "start_ns", run_offset_ns(&analysis->run, leader->event.time_ns));
		json_number(json, "latency_ns", leader->score);
		json_stack(json, "stack", analysis->catalog, leader->event.safepoint_latency.stack);
		json_end(json);
	}
	json_end(json);
	json_end(json);
}

void json_java(struct json *json, const struct analysis *analysis)
{
	const struct java_samples *samples = &analysis->java_samples;
	const struct frame_view *view = &analysis->frame_view;
	const struct catalog *catalog = analysis->catalog;

	if (!view->samples && !java_samples_count(samples)) {
		json_null(json, "java");
		return;
	}
	json_object(json, "java");
	json_number(json, "samples", view->samples);
	json_number(json, "in_java", samples->in_java);
	json_number(json, "in_native", samples->in_native);
	json_number(json, "in_vm", samples->in_vm);
	json_array(json, "methods");
	vec_each(index, &view->hottest_methods)
		write_method(json, catalog, &view->methods.items[*index]);
	json_end(json);
	json_array(json, "stacks");
	vec_each(stack, &view->stacks)
		write_stack(json, view, stack);
	json_end(json);
	write_tallies(json, catalog, "virtual_threads", &samples->virtual_threads, "id");
	write_tallies(json, catalog, "compiling", &samples->compiling, nullptr);
	write_tallies(json, catalog, "collections", &samples->collections, "gc_id");
	write_latencies(json, analysis);
	json_end(json);
}
