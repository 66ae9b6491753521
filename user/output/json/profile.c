#include "analysis/call_tree.h"
#include "output/json/report.h"

static void owner_totals_keys(struct json *json, const struct run *run,
			      const struct profile_owner *owner)
{
	static const char *const keys[] = { "cpu_ns", "time_ns", "events" };

	json_number(json, "samples", owner->samples);
	json_number(json, "samples_lost", owner->samples_lost);
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		json_number_if(json, keys[i], text_equal(keys[i], run_period_key(run)),
			       owner->period);
}

static void write_process(struct json *json, const struct analysis *analysis,
			  const struct profile_owner *owner)
{
	const struct catalog *catalog = analysis->catalog;
	const struct def_process *process = thread_process(catalog, owner->thread);
	const struct profile_owner *last = vec_last(&analysis->profile.owners);

	json_object(json, nullptr);
	json_number_if(json, "pid", owner->thread, process->pid);
	json_string_if(json, "name", catalog_string(catalog, process->name));
	json_string_if(json, "host", catalog_string(catalog, process->host));
	json_string_if(json, "cgroup", catalog_string(catalog, process->cgroup));
	json_string_if(json, "container", catalog_string(catalog, process->container));
	owner_totals_keys(json, &analysis->run, owner);
	json_array(json, "threads");
	for (owner++; owner <= last && owner->outline.depth == OWNER_THREAD; owner++) {
		json_object_line(json, nullptr);
		json_thread_keys(json, catalog, owner->thread);
		owner_totals_keys(json, &analysis->run, owner);
		json_end(json);
	}
	json_end(json);
	json_end(json);
}

static void write_functions(struct json *json, const struct analysis *analysis)
{
	scoped(call_tree_free) struct call_tree tree;

	call_tree_of_profile(&tree, &analysis->profile);

	scoped_vec struct hot_functions functions = call_tree_functions(&tree);

	json_array(json, "functions");
	vec_each(function, &functions) {
		json_object_line(json, nullptr);
		json_frame_keys(json, analysis->catalog, function->frame);
		json_number(json, "self", function->self);
		json_number(json, "total", function->total);
		json_end(json);
	}
	json_end(json);
}

void json_profile(struct json *json, const struct analysis *analysis)
{
	json_array(json, "processes");
	vec_each(owner, &analysis->profile.owners)
		if (owner->outline.depth == OWNER_PROCESS)
			write_process(json, analysis, owner);
	json_end(json);
	write_functions(json, analysis);
}
