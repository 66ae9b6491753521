#include "output/json/report.h"

#include "output/diff_report.h"

constexpr int REPORT_VERSION = 1;

static void owner_keys(struct json *json, const struct catalog *catalog, u32 process, u32 thread)
{
	json_number_if(json, "pid", process, catalog_process(catalog, process)->pid);
	json_number_if(json, "tid", thread, catalog_thread(catalog, thread)->tid);
	json_string_if(json, "thread",
		       catalog_string(catalog, catalog_thread_name(catalog, thread)));
}

void json_thread_keys(struct json *json, const struct catalog *catalog, u32 thread)
{
	owner_keys(json, catalog, catalog_thread(catalog, thread)->process, thread);
}

void json_worker_keys(struct json *json, const struct catalog *catalog, struct worker worker)
{
	json_number(json, "worker", worker_number(catalog, worker));
	owner_keys(json, catalog, worker.process, worker.thread);
}

void json_frame_keys(struct json *json, const struct catalog *catalog, u32 frame)
{
	const struct def_frame *fields = catalog_frame(catalog, frame);

	json_string(json, "function", name_or_unknown(catalog, fields->function));
	json_string_if(json, "object", catalog_string(catalog, fields->object));
	json_string_if(json, "file", catalog_string(catalog, fields->file));
	json_number_if(json, "line", fields->line, fields->line);
}

void json_stack(struct json *json, const char *key, const struct catalog *catalog, u32 stack)
{
	json_array(json, key);
	for (; stack; stack = catalog_stack(catalog, stack)->caller) {
		json_object_line(json, nullptr);
		json_frame_keys(json, catalog, catalog_stack(catalog, stack)->frame);
		json_end(json);
	}
	json_end(json);
}

void json_distribution_keys(struct json *json, const struct distribution *durations)
{
	json_number_if(json, "min_ns", durations->count, durations->min_ns);
	json_number_if(json, "p50_ns", durations->count, distribution_percentile(durations, 50));
	json_number_if(json, "p99_ns", durations->count, distribution_percentile(durations, 99));
	json_number_if(json, "max_ns", durations->count, durations->max_ns);
}

void json_captures(struct json *json, const struct analysis *analysis)
{
	const struct catalog *catalog = analysis->catalog;

	json_array(json, "captures");
	vec_each(capture, &analysis->run.captures) {
		const struct event_capture_begin *begin = &capture->begin;

		json_object(json, nullptr);
		json_string_if(json, "target", catalog_string(catalog, begin->target));
		json_string_if(json, "host", catalog_string(catalog, begin->host));
		json_string_if(json, "kernel", catalog_string(catalog, begin->kernel));
		json_number_if(json, "cpus", begin->cpus, begin->cpus);
		json_number(json, "start_ns", run_offset_ns(&analysis->run, capture->start_ns));
		json_number(json, "wall_ns", begin->wall_ns);
		json_number(json, "duration_ns", capture->end_ns - capture->start_ns);
		json_string_if(json, "sample_event", catalog_string(catalog, begin->sample_event));
		json_number_if(json, "sample_hz", begin->sample_hz, begin->sample_hz);
		json_bool(json, "complete", capture->ended);
		json_optional(json, "exit_status", capture->end.exit_status);
		json_number_if(json, "collector_cpu_ns", capture->ended,
			       capture->end.collector_cpu_ns);
		json_end(json);
	}
	json_end(json);
}

static void json_slow_calls(struct json *json, const struct analysis *analysis)
{
	const struct catalog *catalog = analysis->catalog;

	json_array(json, "slow_calls");
	vec_each(slow, &analysis->slow_calls.kept) {
		json_object(json, nullptr);
		json_string(json, "phase",
			    catalog_string(catalog, nest_name(catalog, slow->call.nest)));
		json_thread_keys(json, catalog, slow->thread);
		json_number(json, "start_ns", run_offset_ns(&analysis->run, slow->time_ns));
		json_number(json, "duration_ns", slow->call.duration_ns);
		json_array_line(json, "arguments");
		for (u32 i = 0; i < slow->argument_count; i++)
			json_number(json, nullptr, slow->arguments[i]);
		json_end(json);
		json_number_if(json, "result", slow->call.flags & SLOW_CALL_HAS_RESULT,
			       slow->call.result);
		json_stack(json, "stack", catalog, slow->call.stack);
		json_string(json, "stack_end", stack_end_name(slow->call.end));
		json_end(json);
	}
	json_end(json);
}

static void json_losses(struct json *json, const struct analysis *analysis)
{
	json_array(json, "lost_by_thread");
	vec_each(owner, &analysis->profile.owners) {
		if (owner->outline.depth != OWNER_THREAD ||
		    !(owner->samples_lost || owner->events_lost))
			continue;
		json_object_line(json, nullptr);
		json_thread_keys(json, analysis->catalog, owner->thread);
		json_number(json, "samples", owner->samples_lost);
		json_number(json, "events", owner->events_lost);
		json_end(json);
	}
	json_end(json);
}

void json_quality(struct json *json, const struct analysis *analysis)
{
	const struct run *run = &analysis->run;

	json_object(json, "quality");
	json_number(json, "samples", run->samples);
	json_number(json, "samples_lost", run->samples_lost);
	json_number(json, "stacks_complete", run->stack_ends[STACK_COMPLETE]);
	json_number(json, "events_lost", run->events_lost);
	json_number(json, "stacks_approximate", run->samples_approximate);
	json_object_line(json, "stacks_incomplete");
	for (u64 end = STACK_COMPLETE + 1; end <= STACK_END_OTHER; end++)
		if (run->stack_ends[end])
			json_number(json, stack_end_name(end), run->stack_ends[end]);
	json_end(json);
	json_losses(json, analysis);
	json_number(json, "cycles_unfinished", analysis->cycles.unfinished);
	json_number(json, "cycles_oversized", analysis->cycles.oversized);
	json_number(json, "spans_late", analysis->cycles.late_spans);
	json_number(json, "slow_calls_omitted",
		    analysis->slow_calls.count - analysis->slow_calls.kept.count);
	json_array(json, "notes");
	vec_each(note, &run->notes)
		json_string(json, nullptr, catalog_string(analysis->catalog, *note));
	json_end(json);
	json_end(json);
}

static void (*const parts[])(struct json *json, const struct analysis *analysis) = {
	json_captures,	 json_phases,  json_cycles, json_jvms,	  json_findings,
	json_slow_calls, json_profile, json_java,   json_quality,
};

void json_report(struct json *json, const struct analysis *analysis)
{
	json_number(json, "version", REPORT_VERSION);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		parts[i](json, analysis);
}

static void finish(struct output *output)
{
	struct json json = { .file = output->file };

	json_object(&json, nullptr);
	json_report(&json, output->analysis);
	json_end(&json);
}

const struct format json_format = {
	.name = "json",
	.extensions = { ".json" },
	.analysed = true,
	.every_cycle = true,
	.finish = finish,
	.diff = json_diff,
};
