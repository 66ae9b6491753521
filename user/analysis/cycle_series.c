#include "analysis/cycle_series.h"

struct place_key {
	const char *name;
	u32 parent, flags;
};

void cycle_series_init(struct cycle_series *series, u32 name)
{
	*series = (struct cycle_series){
		.name = name,
		.by_place = INDEX(struct place_key),
		.by_straggler = INDEX(struct worker),
	};
}

/* Returns the position of the row's summary, plus one. */
static u32 add_row(struct cycle_series *series, u32 parent, const struct cycle *cycle,
		   const struct cycle_row *row)
{
	u64 base = cycle_row_base(cycle, row);
	struct place_key key = { row->name, parent, row->flags };
	struct series_row *summary = index_put(&series->by_place, &series->rows, &key);

	summary->outline.parent = parent;
	summary->name = row->name;
	summary->kind = row->kind;
	summary->detail = row->detail;
	summary->flags = row->flags;
	summary->appearances++;
	summary->positions += (row - cycle->rows.items + 0.5) / cycle->rows.count;
	summary->cycles += row->spread.count > 0;
	summary->mins += row->spread.min - base;
	summary->averages += spread_average(&row->spread) - base;
	summary->maxes += row->spread.max - base;
	summary->workers += row->spread.count;
	summary->sum += row->spread.sum;
	summary->worst = MAX(summary->worst, row->spread.max - base);
	return summary - series->rows.items + 1;
}

static void count_straggler(struct cycle_series *series, const struct cycle *cycle,
			    const struct cycle_row *ends)
{
	size_t last = 0;

	while (cycle_row_value(ends, last) != present(ends->spread.max))
		last++;

	struct worker worker = cycle->workers.items[last], key = worker_key(worker);
	struct straggler *straggler = index_put(&series->by_straggler, &series->stragglers, &key);

	straggler->worker = worker;
	if (++straggler->cycles > series->straggler.cycles)
		series->straggler = *straggler;
}

void cycle_series_add(struct cycle_series *series, const struct cycle *cycle)
{
	scoped_vec VEC(u32) path = {}; /* The summaries of the rows above, by depth. */

	series->flags |= cycle->flags;
	series->has_workers |= cycle->workers.count > 0;
	series->sum_ns += cycle->duration_ns;
	distribution_add(&series->durations, cycle->duration_ns);
	vec_each(row, &cycle->rows) {
		path.count = MIN(path.count, row->depth);
		vec_push(&path, add_row(series, path.count ? *vec_last(&path) : 0, cycle, row));
		if (row->kind == ROW_KIND_END && row->spread.count > 1)
			count_straggler(series, cycle, row);
	}
}

void cycle_series_rank(struct cycle_series *series, const struct cycle *cycle, size_t limit)
{
	size_t rank = series->worst.count;

	while (rank && series->worst.items[rank - 1].duration_ns < cycle->duration_ns)
		rank--;
	if (rank >= limit)
		return;
	if (series->worst.count == limit)
		cycle_free(&series->worst.items[--series->worst.count]);
	vec_extend(&series->worst, 1);

	struct cycle *place = &series->worst.items[rank];

	memmove(place + 1, place, (vec_last(&series->worst) - place) * sizeof(*place));
	*place = cycle_copy(cycle);
}

static int usual_order(const void *a, const void *b, void *context)
{
	const struct series_row *left = a, *right = b;

	return COMPARE(left->positions / left->appearances, right->positions / right->appearances);
}

void cycle_series_finish(struct cycle_series *series)
{
	outline_sort_vec(&series->rows, usual_order, nullptr);
}

void cycle_series_free(struct cycle_series *series)
{
	vec_each(cycle, &series->worst)
		cycle_free(cycle);
	distribution_free(&series->durations);
	vec_free(&series->rows);
	vec_free(&series->worst);
	vec_free(&series->stragglers);
	table_free(&series->by_place);
	table_free(&series->by_straggler);
}
