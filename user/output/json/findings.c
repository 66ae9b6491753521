/* The findings of --explain, and where each worker's time went. */
#include "output/finding_words.h"
#include "output/json/report.h"

static void write_culprit(struct json *json, const struct catalog *catalog, struct culprit culprit)
{
	if (!culprit.name) {
		json_null(json, "culprit");
		return;
	}
	json_object_line(json, "culprit");
	json_string(json, "name", catalog_string(catalog, culprit.name));
	json_number_if(json, "pid", culprit.pid, culprit.pid);
	json_number_if(json, "tid", culprit.tid, culprit.tid);
	json_end(json);
}

static void write_finding(struct json *json, const struct catalog *catalog,
			  const struct finding *finding)
{
	scoped_free char *sentence = finding_sentence(catalog, finding);

	json_object(json, nullptr);
	json_string(json, "phase", finding->phase);
	json_string_if(json, "cycle", finding->subject->cycle_name ?: "");
	json_worker_keys(json, catalog, finding->worker);
	json_bool(json, "same_worker", finding->is_one_worker);
	json_number(json, "excess_ns", finding->excess_ns);
	json_number(json, "occurrences", finding->inquiry->occurrences);
	json_number(json, "out_of", finding->subject->population);
	json_string(json, "cause", finding_cause_name(finding));
	json_string_if(json, "blocked_on", finding_blocker_name(finding));
	write_culprit(json, catalog, finding->culprit);
	json_optional(json, "cpu", finding->cpu);
	json_array_line(json, "functions");
	for (u32 i = 0; i < finding->function_count; i++)
		json_string(json, nullptr, catalog_string(catalog, finding->functions[i]));
	json_end(json);
	json_string(json, "text", sentence);
	json_stack(json, "stack", catalog, finding->stack);
	json_end(json);
}

void json_findings(struct json *json, const struct analysis *analysis)
{
	struct sentences remarks = {};

	json_array(json, "findings");
	vec_each(finding, &analysis->explanation.findings.certain)
		write_finding(json, analysis->catalog, finding);
	json_end(json);

	finding_remarks(analysis, &remarks);
	json_array(json, "remarks");
	vec_each(remark, &remarks)
		json_string(json, nullptr, *remark);
	json_end(json);
	sentences_free(&remarks);
}

void json_split_keys(struct json *json, const struct run *run, const struct time_split *split)
{
	static const char *const blockers[] = { "lock_ns", "io_ns", "sleep_ns", "page_fault_ns",
						"other_ns" };
	bool known = split->duration_ns;

	json_number_if(json, "running_ns", known, split_running_ns(split));
	json_number_if(json, "runqueue_ns", known, split->waited_ns[WAIT_RUNQUEUE]);
	json_number_if(json, "throttled_ns", known, split->waited_ns[WAIT_THROTTLED]);
	json_number_if(json, "blocked_ns", known, split_blocked_ns(split));
	if (!known)
		return;
	json_object(json, "blocked");
	for (size_t i = 0; i < ARRAY_SIZE(blockers); i++)
		json_number(json, blockers[i], split->waited_ns[WAIT_LOCK + i]);
	json_end(json);
	json_number(json, "faults", split->faults);
	json_number(json, "switches", split->switches);
	json_number(json, "migrations", split->migrations);
	json_array(json, "counters");
	for (size_t i = 0; i < run->counters.count; i++) {
		json_object(json, nullptr);
		json_string(json, "event", run->counters.items[i]);
		json_number(json, "count", split->counters[i]);
		json_end(json);
	}
	json_end(json);
}
