#include <math.h>

#include "output/diff_report.h"
#include "output/json/report.h"

constexpr int DIFF_VERSION = 1;

static const char *const side_names[SIDES] = { "before", "after" };

static void write_measurement(struct json *json, const struct diff *diff, int side,
			      const struct measurement *measurement)
{
	if (!measurement->count) {
		json_null(json, side_names[side]);
		return;
	}
	json_object(json, side_names[side]);
	if (measurement->durations) {
		json_number(json, "count", measurement->count);
		json_number(json, "sum_ns", measurement->sum_ns);
		json_real(json, "mean_ns", round(measurement->value));
		json_distribution_keys(json, measurement->durations);
	} else {
		json_number(json, "samples", measurement->count);
		json_real(json, run_period_key(&diff->runs[side].analysis->run),
			  round(measurement->value));
	}
	json_end(json);
}

static void write_change(struct json *json, const char *key, const struct diff *diff,
			 const struct change *change)
{
	json_object_line(json, key);
	if (!key)
		json_string(json, "name", name_or_unknown(diff->catalog, change->name));
	for (int side = 0; side < SIDES; side++)
		write_measurement(json, diff, side, &change->sides[side]);
	json_real(json, "change", change->ratio);
	json_real(json, "noise", change->noise);
	json_string(json, "verdict", change_verdict_name(change->verdict));
	json_bool(json, "fails", change->fails);
	json_end(json);
}

void json_diff_keys(struct json *json, const struct diff *diff)
{
	json_number(json, "version", DIFF_VERSION);
	json_real(json, "threshold", diff->threshold);
	json_number(json, "failures", diff->failures);
	for (int side = 0; side < SIDES; side++) {
		json_object(json, side_names[side]);
		json_captures(json, diff->runs[side].analysis);
		json_quality(json, diff->runs[side].analysis);
		json_end(json);
	}
	json_array(json, "phases");
	vec_each(change, &diff->phases)
		write_change(json, nullptr, diff, change);
	json_end(json);
	json_real(json, "scale", diff->scale);
	write_change(json, "samples", diff, &diff->sampled);
	json_array(json, "functions");
	vec_each(change, &diff->functions)
		write_change(json, nullptr, diff, change);
	json_end(json);
}

void json_diff(struct output *output, const struct diff *diff)
{
	struct json json = { .file = output->file };

	json_object(&json, nullptr);
	json_diff_keys(&json, diff);
	json_end(&json);
}
