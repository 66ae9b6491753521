#include "analysis/cycle_spans.h"

#include "analysis/phases.h"
#include "util/saturating.h"

constexpr int MAX_TABLE_CELLS = 1 << 20;

struct pair {
	u32 first, second;
};

/* A phase in one place in the cycle's tree. */
struct draft_row {
	struct outline outline;
	u32 phase;
	bool parallel;
	u64 start_ns;
	u32 last_cell; /* Its cells are a list, by position plus one. */
};

struct worker_times {
	u64 start_ns, end_ns, known_ns;
	bool seen;
};

struct tabulation {
	const struct catalog *catalog;
	const struct cycle_spans *spans;
	struct cycle *cycle;
	struct table ran;	   /* The pairs of thread and nest that have cells. */
	struct table worker_roots; /* The names of the outermost phases of other threads. */
	struct table sole_ids;	   /* By thread: its only worker id, else 0. */
	struct table by_place, by_column;
	VEC(struct draft_row) rows;
	VEC(u32) previous_cell;
	VEC(struct worker_times) times;
};

void cycle_spans_init(struct cycle_spans *spans)
{
	*spans = (struct cycle_spans){ .by_cell = INDEX(struct cell_key) };
}

void cycle_spans_add(struct cycle_spans *spans, const struct cycle *cycle, const struct event *span)
{
	struct cell_key key = { span->thread, span->span.nest, span->span.worker };
	u64 start_ns = saturating_sub(span->time_ns, cycle->start_ns);
	u64 duration_ns = span->span.duration_ns;
	size_t known = spans->cells.count;
	struct span_cell *cell = index_put(&spans->by_cell, &spans->cells, &key);

	cell->key = key;
	cell->sum_ns += span_sum_ns(&span->span);
	cell->self_ns += span->span.self_ns;
	cell->items += span->span.items;
	cell->faults += span->span.faults;
	cell->start_ns = spans->cells.count > known ? start_ns : MIN(cell->start_ns, start_ns);
	cell->end_ns = MAX(cell->end_ns, start_ns + duration_ns);
	intervals_add(&spans->busy, (struct interval){ start_ns, start_ns + duration_ns,
						       span_busy_ns(&span->span) });
}

void cycle_spans_free(struct cycle_spans *spans)
{
	vec_free(&spans->cells);
	table_free(&spans->by_cell);
	intervals_free(&spans->busy);
}

/* The enclosing nest, skipping the cycle itself and phases that began before it. */
static u32 parent_in_cycle(const struct tabulation *tab, u32 thread, u32 nest)
{
	do
		nest = catalog_nest(tab->catalog, nest)->parent;
	while (nest && !table_find(&tab->ran, &(struct pair){ thread, nest }));
	return nest;
}

static void survey_threads(struct tabulation *tab)
{
	vec_each(cell, &tab->spans->cells) {
		table_put(&tab->ran, &(struct pair){ cell->key.thread, cell->key.nest });
		if (!cell->key.worker_id)
			continue;

		bool first = !table_find(&tab->sole_ids, &cell->key.thread);
		u64 *id = table_put(&tab->sole_ids, &cell->key.thread);

		*id = first || *id == cell->key.worker_id ? cell->key.worker_id : 0;
	}
	vec_each(cell, &tab->spans->cells)
		if (cell->key.thread != tab->cycle->thread &&
		    !parent_in_cycle(tab, cell->key.thread, cell->key.nest))
			table_put(&tab->worker_roots,
				  &(u32){ nest_name(tab->catalog, cell->key.nest) });
}

/*
 * Returns a row's position plus one. Where the cycle's thread joins its workers from inside a
 * serial phase, as in OpenMP, its share goes in their row.
 */
static u32 row_for(struct tabulation *tab, u32 thread, u32 nest)
{
	u32 name = nest_name(tab->catalog, nest);
	bool joins_workers = thread == tab->cycle->thread && table_find(&tab->worker_roots, &name);
	u32 outer = joins_workers ? 0 : parent_in_cycle(tab, thread, nest);
	struct pair place = { outer ? row_for(tab, thread, outer) : 0, name };
	struct draft_row *row = index_put(&tab->by_place, &tab->rows, &place);

	row->outline.parent = place.first;
	row->phase = catalog_nest(tab->catalog, nest)->phase;
	return row - tab->rows.items + 1;
}

static int earliest_first(const void *a, const void *b, void *context)
{
	const struct draft_row *left = a, *right = b;

	return COMPARE(left->start_ns, right->start_ns);
}

static void draft_rows(struct tabulation *tab)
{
	vec_each(cell, &tab->spans->cells) {
		u32 position = row_for(tab, cell->key.thread, cell->key.nest) - 1;
		struct draft_row *row = &tab->rows.items[position];

		row->parallel |= cell->key.thread != tab->cycle->thread || cell->key.worker_id;
		row->start_ns =
			row->last_cell ? MIN(row->start_ns, cell->start_ns) : cell->start_ns;
		vec_push(&tab->previous_cell, row->last_cell);
		row->last_cell = tab->previous_cell.count;
	}
	outline_sort_vec(&tab->rows, earliest_first, nullptr);
	vec_each(row, &tab->rows)
		row->parallel |=
			row->outline.parent && tab->rows.items[row->outline.parent - 1].parallel;
}

/* A thread that names itself in one phase is the same worker in its others. */
static struct worker worker_of_cell(const struct tabulation *tab, const struct span_cell *cell)
{
	const u64 *sole_id = table_find(&tab->sole_ids, &cell->key.thread);

	return worker_of(tab->catalog, cell->key.thread,
			 cell->key.worker_id ?: (sole_id ? *sole_id : 0));
}

static const struct span_cell *cell_at(const struct tabulation *tab, u32 link)
{
	return &tab->spans->cells.items[link - 1];
}

static u32 next_link(const struct tabulation *tab, u32 link)
{
	return tab->previous_cell.items[link - 1];
}

static u32 *column_of(struct tabulation *tab, struct worker worker)
{
	struct worker key = worker_key(worker);

	return table_put(&tab->by_column, &key);
}

static void choose_columns(struct tabulation *tab)
{
	struct cycle *cycle = tab->cycle;

	vec_each(row, &tab->rows) {
		for (u32 link = row->last_cell; link && row->parallel;
		     link = next_link(tab, link)) {
			struct worker worker = worker_of_cell(tab, cell_at(tab, link));
			u32 *place = column_of(tab, worker);

			if (!*place) {
				vec_push(&cycle->workers, worker);
				*place = cycle->workers.count;
			} else if (cycle->workers.items[*place - 1].thread != worker.thread) {
				cycle->workers.items[*place - 1].thread = 0;
			}
		}
	}
	vec_sort_with(&cycle->workers, worker_compare, tab->catalog);
	vec_each(worker, &cycle->workers)
		*column_of(tab, *worker) = worker - cycle->workers.items;
	vec_extend(&tab->times, cycle->workers.count);
}

static u64 *add_row(struct tabulation *tab, const char *name, enum row_kind kind, u32 depth,
		    u32 flags)
{
	struct cycle_row row = { .name = name, .kind = kind, .depth = depth, .flags = flags };

	row.value_count = cycle_row_width(tab->cycle, &row);
	return cycle_add_row(tab->cycle, row)->values;
}

static void add_value(u64 *value, u64 added)
{
	*value = (*value ?: present(0)) + added;
}

static void add_phase_rows(struct tabulation *tab, const struct draft_row *row)
{
	const struct def_phase *phase = catalog_phase(tab->catalog, row->phase);
	u32 flags = row->parallel ? 0 : ROW_SERIAL, depth = row->outline.depth;
	u64 *times = add_row(tab, catalog_string(tab->catalog, phase->name), ROW_KIND_PHASE, depth,
			     flags);
	u64 *items = nullptr;

	if (phase->items_name)
		items = add_row(tab, catalog_string(tab->catalog, phase->items_name),
				ROW_KIND_ITEMS, depth + 1, flags | ROW_COUNT);
	for (u32 link = row->last_cell; link; link = next_link(tab, link)) {
		const struct span_cell *cell = cell_at(tab, link);
		u32 column = row->parallel ? *column_of(tab, worker_of_cell(tab, cell)) : 0;

		add_value(&times[column], cell->sum_ns);
		if (items)
			add_value(&items[column], cell->items);
	}
}

/* Adds each worker's outermost phases to its times. */
static void time_workers(struct tabulation *tab, const struct draft_row *row)
{
	const struct draft_row *parent =
		row->outline.parent ? &tab->rows.items[row->outline.parent - 1] : nullptr;

	for (u32 link = row->last_cell; link; link = next_link(tab, link)) {
		const struct span_cell *cell = cell_at(tab, link);
		struct worker_times *times =
			&tab->times.items[*column_of(tab, worker_of_cell(tab, cell))];
		bool within_known = times->seen && cell->start_ns >= times->start_ns &&
				    cell->end_ns <= times->end_ns;

		/* A phase with ids of its own can lie inside one that went to another column. */
		if (!parent || !parent->parallel || !within_known)
			times->known_ns += cell->sum_ns;
		times->start_ns =
			times->seen ? MIN(times->start_ns, cell->start_ns) : cell->start_ns;
		times->end_ns = MAX(times->end_ns, cell->end_ns);
		times->seen = true;
	}
}

static void add_start_row(struct tabulation *tab)
{
	u64 *starts = add_row(tab, "Start", ROW_KIND_START, 0, ROW_INSTANT);

	vec_each(times, &tab->times)
		*starts++ = present(times->start_ns);
}

static void add_end_rows(struct tabulation *tab)
{
	u64 *others = add_row(tab, "Other", ROW_KIND_OTHER, 0, 0);
	u64 *totals = add_row(tab, "Total", ROW_KIND_TOTAL, 0, 0);
	u64 *ends = add_row(tab, "End", ROW_KIND_END, 0, ROW_INSTANT);
	u64 *waits = add_row(tab, "Termination", ROW_KIND_TERMINATION, 0, 0);
	u64 last_end_ns = 0;

	vec_each(times, &tab->times)
		last_end_ns = MAX(last_end_ns, times->end_ns);
	vec_each(times, &tab->times) {
		u64 total_ns = times->end_ns - times->start_ns;

		*others++ = present(saturating_sub(total_ns, times->known_ns));
		*totals++ = present(total_ns);
		*ends++ = present(times->end_ns);
		*waits++ = present(last_end_ns - times->end_ns);
	}
}

/* Rows are in order of time, with the workers' own rows around their phases. */
static void add_rows(struct tabulation *tab, bool in_full)
{
	const struct draft_row *root = nullptr, *first_root = nullptr, *last_root = nullptr;

	vec_each(row, &tab->rows) {
		root = row->outline.parent ? root : row;
		if (!row->parallel)
			continue;
		time_workers(tab, row);
		first_root = first_root ?: root;
		last_root = root;
	}
	vec_each(row, &tab->rows) {
		bool ends_root = row == vec_last(&tab->rows) || !row[1].outline.parent;

		root = row->outline.parent ? root : row;
		if (row == first_root)
			add_start_row(tab);
		if (in_full || !row->parallel)
			add_phase_rows(tab, row);
		if (ends_root && root == last_root)
			add_end_rows(tab);
	}
}

bool cycle_spans_tabulate(struct cycle_spans *spans, const struct catalog *catalog,
			  struct cycle *cycle)
{
	u64 busy_ns = intervals_covered_ns(&spans->busy, cycle->duration_ns);
	struct tabulation tab = {
		.catalog = catalog,
		.spans = spans,
		.cycle = cycle,
		.ran = TABLE(struct pair, bool),
		.worker_roots = TABLE(u32, bool),
		.sole_ids = TABLE(u32, u64),
		.by_place = INDEX(struct pair),
		.by_column = INDEX(struct worker),
	};

	survey_threads(&tab);
	draft_rows(&tab);
	choose_columns(&tab);

	bool in_full = tab.rows.count * cycle->workers.count <= MAX_TABLE_CELLS;

	add_rows(&tab, in_full);
	*add_row(&tab, "Unaccounted", ROW_KIND_UNACCOUNTED, 0, ROW_SERIAL) =
		present(cycle->duration_ns - busy_ns);

	table_free(&tab.ran);
	table_free(&tab.worker_roots);
	table_free(&tab.sole_ids);
	table_free(&tab.by_place);
	table_free(&tab.by_column);
	vec_free(&tab.rows);
	vec_free(&tab.previous_cell);
	vec_free(&tab.times);
	return in_full;
}
