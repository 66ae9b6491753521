#include "output/json/report.h"

#include "histogram.h"

static void totals_keys(struct json *json, const struct phase_totals *totals)
{
	json_number(json, "count", totals->count);
	json_number(json, "unfinished", totals->unfinished);
	json_number(json, "sum_ns", totals->sum_ns);
	json_number(json, "self_ns", totals->self_ns);
}

static void write_histogram(struct json *json, const struct distribution *durations)
{
	json_array_line(json, "histogram");
	for (size_t i = 0; i < durations->buckets.count; i++) {
		u32 bucket = durations->first_bucket + i;
		u64 floor_ns = histogram_bucket_floor(bucket);

		if (!durations->buckets.items[i])
			continue;
		json_array(json, nullptr);
		json_number(json, nullptr, floor_ns);
		json_number(json, nullptr, floor_ns + histogram_bucket_width(bucket) - 1);
		json_number(json, nullptr, durations->buckets.items[i]);
		json_end(json);
	}
	json_end(json);
}

static void write_worker(struct json *json, const struct analysis *analysis,
			 const struct phase *phase, const struct phase_worker *row)
{
	json_object_line(json, nullptr);
	json_worker_keys(json, analysis->catalog, row->worker);
	totals_keys(json, &row->totals);
	json_number_if(json, "max_ns", row->totals.count > row->totals.untimed, row->max_ns);
	json_number_if(json, "items", phase->items_name, row->totals.items);
	json_split_keys(json, &analysis->run, &row->split);
	json_end(json);
}

static void write_phase(struct json *json, const struct analysis *analysis,
			const struct phase *phase)
{
	json_object(json, nullptr);
	json_string(json, "name", catalog_string(analysis->catalog, phase->name));
	totals_keys(json, &phase->totals);
	json_number(json, "untimed", phase->totals.untimed);
	json_distribution_keys(json, &phase->durations);
	json_real(json, "coverage", phase_coverage(phase));
	json_number_if(json, "probe_cost_ns", phase->probe_cost_ns, phase->probe_cost_ns);
	json_bool(json, "below_probe_cost", phase_is_below_probe_cost(phase));
	json_string_if(json, "items_name", catalog_string(analysis->catalog, phase->items_name));
	json_number_if(json, "items", phase->items_name, phase->totals.items);
	write_histogram(json, &phase->durations);
	json_object_line(json, "worker_spread_ns");
	json_spread_keys(json, &phase->worker_ns);
	json_end(json);
	json_array(json, "workers");
	vec_each(row, &phase->workers)
		write_worker(json, analysis, phase, row);
	json_end(json);
	json_end(json);
}

void json_phases(struct json *json, const struct analysis *analysis)
{
	const struct phases *phases = &analysis->phases;

	json_array(json, "phases");
	vec_each(phase, &phases->list)
		write_phase(json, analysis, phase);
	json_end(json);

	json_array(json, "phase_tree");
	vec_each(node, &phases->tree) {
		json_object_line(json, nullptr);
		json_string(
			json, "name",
			catalog_string(analysis->catalog, phases->list.items[node->phase].name));
		json_number(json, "depth", node->outline.depth);
		totals_keys(json, &node->totals);
		json_distribution_keys(json, &node->durations);
		json_end(json);
	}
	json_end(json);
}
