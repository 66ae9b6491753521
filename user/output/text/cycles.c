/* Cycles: the average one, the worst ones, or each as it ends. One unit serves a whole table. */
#include "output/text/report.h"

/* A worker is worth naming if it ended last this many times more often than its share. */
constexpr double STRAGGLER_FACTOR = 1.5;
constexpr int STRAGGLER_LEAST_CYCLES = 5;

struct cycle_grid {
	struct grid grid;
	struct time_unit unit;
	bool has_workers;
};

/* A cycle's parts are smaller than it is, so it takes two of a unit to move up to that unit. */
static struct cycle_grid begin_grid(double duration_ns, bool has_workers)
{
	struct cycle_grid table = { .unit = time_unit_for(duration_ns / 2),
				    .has_workers = has_workers };
	scoped_free char *title = xasprintf("(%s)", table.unit.name);

	grid_column(&table.grid, title, COLUMN_NAME);
	grid_column(&table.grid, "Min", 0);
	grid_column(&table.grid, "Avg", 0);
	grid_column(&table.grid, has_workers ? "Max" : "Time", 0);
	grid_column(&table.grid, "Diff", COLUMN_WRAPS);
	grid_column(&table.grid, "Sum", COLUMN_WRAPS);
	grid_column(&table.grid, "Workers", COLUMN_WRAPS);
	return table;
}

static void add_value(struct cycle_grid *table, enum text_style style, u32 flags, double value)
{
	if (!(flags & ROW_COUNT))
		grid_cell(&table->grid, style, "%.2f", value / table->unit.ns);
	else if (value < 0x1p63 && value == (u64)value)
		grid_cell(&table->grid, style, "%s", count_text(value).text);
	else
		grid_cell(&table->grid, style, "%s", mean_count_text(value).text);
}

struct row_figures {
	double min, average, max, sum, workers;
};

static void add_figures(struct cycle_grid *table, u32 flags, struct row_figures figures)
{
	/* A serial row has one figure. It goes under Max, which is what the cycle waits for. */
	if (flags & ROW_SERIAL) {
		grid_blank(&table->grid);
		grid_blank(&table->grid);
		add_value(table, STYLE_PLAIN, flags, figures.max);
		grid_blank(&table->grid);
		grid_blank(&table->grid);
		grid_cell(&table->grid, STYLE_DIM, "%s", table->has_workers ? "serial" : "");
		return;
	}
	add_value(table, STYLE_PLAIN, flags, figures.min);
	add_value(table, STYLE_PLAIN, flags, figures.average);
	add_value(table, STYLE_PLAIN, flags, figures.max);
	add_value(table, STYLE_PLAIN, flags, figures.max - figures.min);
	if (flags & ROW_INSTANT)
		grid_blank(&table->grid);
	else
		add_value(table, STYLE_PLAIN, flags, figures.sum);
	add_value(table, STYLE_PLAIN, ROW_COUNT, figures.workers);
}

static void add_name(struct cycle_grid *table, const char *name, enum row_kind kind, u32 depth)
{
	grid_cell(&table->grid, kind == ROW_KIND_PHASE ? STYLE_PLAIN : STYLE_DIM, "%*s%s",
		  depth * TEXT_INDENT, "", name);
}

static void add_cycle_row(struct cycle_grid *table, const struct cycle *cycle,
			  const struct cycle_row *row)
{
	const struct spread *spread = &row->spread;
	u64 base = cycle_row_base(cycle, row);
	bool marks_slowest = spread_diff(spread) && row->kind != ROW_KIND_TERMINATION;

	add_name(table, row->name, row->kind, row->depth);
	if (spread->count)
		add_figures(table, row->flags,
			    (struct row_figures){ spread->min - base, spread_average(spread) - base,
						  spread->max - base, spread->sum, spread->count });
	for (size_t i = 0; spread->count && !(row->flags & ROW_SERIAL) && i < cycle->workers.count;
	     i++) {
		u64 value = cycle_row_value(row, i);
		bool is_slowest = marks_slowest && value == present(spread->max);

		if (value)
			add_value(table, is_slowest ? STYLE_BAD : STYLE_PLAIN, row->flags,
				  present_value(value) - base);
		else
			grid_cell(&table->grid, STYLE_DIM, "-");
	}
	grid_end_row(&table->grid);
}

void text_cycle(struct text_writer *out, const struct analysis *analysis, const struct cycle *cycle)
{
	const struct catalog *catalog = analysis->catalog;
	struct cycle_grid table = begin_grid(cycle->duration_ns, cycle->workers.count);
	scoped_free char *process =
		process_label(catalog, catalog_thread(catalog, cycle->thread)->process);

	text_heading(out, "Cycle %llu: %s%s%s%s took %s, at %s in %s", cycle->id,
		     catalog_string(catalog, cycle->name), cycle->cause ? " (" : "",
		     catalog_string(catalog, cycle->cause), cycle->cause ? ")" : "",
		     duration_text(cycle->duration_ns).text,
		     offset_text(run_offset_ns(&analysis->run, cycle->start_ns)).text, process);
	vec_each(worker, &cycle->workers) {
		scoped_free char *title = xasprintf("%s%llu", worker->id ? "w" : "t",
						    worker_number(catalog, *worker));

		grid_column(&table.grid, title,
			    COLUMN_WRAPS | (worker == cycle->workers.items ? COLUMN_LEADS : 0));
	}
	vec_each(row, &cycle->rows)
		if (row->detail <= out->options.detail)
			add_cycle_row(&table, cycle, row);
	grid_print(&table.grid, out);
}

static void add_series_row(struct cycle_grid *table, const struct cycle_series *series,
			   const struct series_row *row)
{
	double cycles = row->cycles;

	add_name(table, row->name, row->kind, row->outline.depth);
	if (row->cycles) {
		add_figures(table, row->flags,
			    (struct row_figures){ row->mins / cycles, row->averages / cycles,
						  row->maxes / cycles, row->sum / cycles,
						  row->workers / cycles });
		add_value(table, STYLE_PLAIN, row->flags, row->worst);
		if (row->cycles < series->durations.count)
			grid_figure(&table->grid, count_text(row->cycles));
	}
	grid_end_row(&table->grid);
}

static void print_straggler(struct text_writer *out, const struct catalog *catalog,
			    const struct cycle_series *series)
{
	const struct straggler *straggler = &series->straggler;

	vec_each(row, &series->rows) {
		if (row->kind != ROW_KIND_TERMINATION ||
		    straggler->cycles < STRAGGLER_LEAST_CYCLES ||
		    straggler->cycles * row->workers / row->cycles < STRAGGLER_FACTOR * row->cycles)
			continue;

		scoped_free char *label = worker_label(catalog, straggler->worker);

		text_line(out, 1, STYLE_WARNING,
			  "Last to end in %s of %s: %s. Workers waited %s on average.",
			  count_text(straggler->cycles).text, counted(row->cycles, "cycle").text,
			  label, duration_text(row->averages / row->cycles).text);
	}
}

static void print_series(struct text_writer *out, const struct analysis *analysis,
			 const struct cycle_series *series)
{
	const struct distribution *durations = &series->durations;
	const char *name = catalog_string(analysis->catalog, series->name);
	double mean_ns = (double)series->sum_ns / durations->count;
	struct cycle_grid table = begin_grid(mean_ns, series->has_workers);

	text_heading(out, "%s of %s, %s in all", counted(durations->count, "cycle").text, name,
		     duration_text(series->sum_ns).text);
	text_line(out, 1, STYLE_PLAIN, "min %s, p50 %s, p99 %s, max %s",
		  duration_text(durations->min_ns).text,
		  duration_text(distribution_percentile(durations, 50)).text,
		  duration_text(distribution_percentile(durations, 99)).text,
		  duration_text(durations->max_ns).text);
	text_histogram(out, durations);
	grid_column(&table.grid, "Worst", COLUMN_WRAPS);
	grid_column(&table.grid, "Cycles", COLUMN_WRAPS);
	vec_each(row, &series->rows)
		if (row->detail <= out->options.detail)
			add_series_row(&table, series, row);
	if (table.grid.cells.count)
		text_heading(out, "Average cycle: %s took %s", name, duration_text(mean_ns).text);
	grid_print(&table.grid, out);
	print_straggler(out, analysis->catalog, series);
}

void text_cycles(struct text_writer *out, const struct analysis *analysis)
{
	vec_each(series, &analysis->cycles.series) {
		if (series->flags & CYCLE_FROM_RUNTIME && !out->options.has_detail)
			continue;
		/* A lone cycle is its own summary. */
		if (series->durations.count > 1 ||
		    (series->durations.count && !series->worst.count))
			print_series(out, analysis, series);
		vec_each(cycle, &series->worst)
			text_cycle(out, analysis, cycle);
	}
}
