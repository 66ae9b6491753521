#include "analysis/cycle.h"

struct cycle_row *cycle_add_row(struct cycle *cycle, struct cycle_row row)
{
	row.values = xcalloc(row.value_count, sizeof(u64));
	vec_push(&cycle->rows, row);
	return vec_last(&cycle->rows);
}

void cycle_measure(struct cycle *cycle)
{
	struct spread instants = {};

	vec_each(row, &cycle->rows) {
		for (u32 i = 0; i < row->value_count; i++)
			if (row->values[i])
				spread_add(&row->spread, present_value(row->values[i]));
		if (row->flags & ROW_INSTANT && row->spread.count)
			spread_add(&instants, row->spread.min);
	}
	if (cycle->flags & CYCLE_FROM_RUNTIME)
		cycle->instant_base_ns = instants.min;
}

static bool same_worker(struct worker a, struct worker b)
{
	return a.id == b.id && (a.id || a.thread == b.thread);
}

void cycle_widen(struct cycle *cycle, const struct worker *workers, size_t count)
{
	scoped_free struct worker *own = take(cycle->workers.items);
	scoped_free size_t *columns = xcalloc(cycle->workers.count, sizeof(size_t));
	size_t own_count = cycle->workers.count, matched = 0;

	vec_free(&cycle->workers);
	for (size_t i = 0; i < count; i++) {
		bool is_own = matched < own_count && same_worker(own[matched], workers[i]);

		vec_push(&cycle->workers, is_own ? own[matched] : workers[i]);
		if (is_own)
			columns[matched++] = i;
	}
	vec_each(row, &cycle->rows) {
		if (row->flags & ROW_SERIAL)
			continue;

		scoped_free u64 *values = row->values;

		row->values = xcalloc(count, sizeof(u64));
		for (u32 i = 0; i < row->value_count; i++)
			row->values[columns[i]] = values[i];
		row->value_count = count;
	}
}

void cycle_free(struct cycle *cycle)
{
	vec_each(row, &cycle->rows)
		free(row->values);
	vec_free(&cycle->rows);
	vec_free(&cycle->workers);
}

struct cycle cycle_copy(const struct cycle *cycle)
{
	struct cycle copy = *cycle;

	memset(&copy.workers, 0, sizeof(copy.workers));
	memset(&copy.rows, 0, sizeof(copy.rows));
	vec_each(worker, &cycle->workers)
		vec_push(&copy.workers, *worker);
	vec_each(row, &cycle->rows)
		memcpy(cycle_add_row(&copy, *row)->values, row->values,
		       row->value_count * sizeof(u64));
	return copy;
}
