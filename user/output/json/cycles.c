#include <math.h>

#include "output/json/report.h"

static const char *const row_kinds[] = {
	[ROW_KIND_PHASE] = "phase",
	[ROW_KIND_ITEMS] = "items",
	[ROW_KIND_START] = "start",
	[ROW_KIND_OTHER] = "other",
	[ROW_KIND_TOTAL] = "total",
	[ROW_KIND_END] = "end",
	[ROW_KIND_TERMINATION] = "termination",
	[ROW_KIND_UNACCOUNTED] = "unaccounted",
	[ROW_KIND_SPLIT] = "split",
};

void json_spread_keys(struct json *json, const struct spread *spread)
{
	json_number_if(json, "min", spread->count, spread->min);
	json_real(json, "avg", spread->count ? spread_average(spread) : NAN);
	json_number_if(json, "max", spread->count, spread->max);
	json_number_if(json, "diff", spread->count, spread_diff(spread));
	json_number_if(json, "sum", spread->count, spread->sum);
}

static void write_row(struct json *json, const struct cycle *cycle, const struct cycle_row *row)
{
	json_object_line(json, nullptr);
	json_string(json, "name", row->name);
	json_string(json, "kind", row_kinds[row->kind]);
	json_number(json, "depth", row->depth);
	json_string(json, "unit", row->flags & ROW_COUNT ? "count" : "ns");
	json_bool(json, "serial", row->flags & ROW_SERIAL);
	json_array(json, "workers");
	for (size_t column = 0; column < cycle_row_width(cycle, row); column++)
		json_optional(json, nullptr, cycle_row_value(row, column));
	json_end(json);
	json_spread_keys(json, &row->spread);
	json_end(json);
}

static void write_cycle(struct json *json, const struct analysis *analysis,
			const struct cycle *cycle)
{
	const struct catalog *catalog = analysis->catalog;

	json_object(json, nullptr);
	json_number(json, "id", cycle->id);
	json_string(json, "name", catalog_string(catalog, cycle->name));
	json_string_if(json, "cause", catalog_string(catalog, cycle->cause));
	json_bool(json, "pause", cycle->flags & CYCLE_IS_PAUSE);
	json_thread_keys(json, catalog, cycle->thread);
	json_number(json, "start_ns", run_offset_ns(&analysis->run, cycle->start_ns));
	json_number(json, "duration_ns", cycle->duration_ns);
	json_array_line(json, "workers");
	vec_each(worker, &cycle->workers) {
		json_object(json, nullptr);
		json_worker_keys(json, catalog, *worker);
		json_end(json);
	}
	json_end(json);
	json_array(json, "rows");
	vec_each(row, &cycle->rows)
		write_row(json, cycle, row);
	json_end(json);
	json_end(json);
}

void json_cycles(struct json *json, const struct analysis *analysis)
{
	json_array(json, "cycles");
	vec_each(cycle, &analysis->cycles.all)
		write_cycle(json, analysis, cycle);
	json_end(json);
}
