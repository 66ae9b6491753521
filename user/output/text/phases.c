/* The tree of phases, and each one's workers. */
#include "output/text/report.h"

constexpr int IDLE_PHASES_SHOWN = 10;
constexpr int WORKERS_SHOWN = 64;
#define ESTIMATE_MARK "~"
#define TOO_SHORT_MARK "*"

static bool has_run(const struct phase *phase)
{
	return phase->totals.count || phase->totals.unfinished;
}

static void count_if_any(struct grid *grid, u64 count)
{
	grid_cell(grid, STYLE_WARNING, "%s", count ? count_text(count).text : "");
}

static void duration_if(struct grid *grid, bool known, double ns)
{
	grid_cell(grid, STYLE_PLAIN, "%s", known ? duration_text(ns).text : "-");
}

static void add_estimate(struct grid *grid, const struct phase *phase,
			 const struct phase_totals *totals)
{
	double coverage = phase_coverage(phase);
	bool scales = phase->unprobed_ns && totals->count < coverage * 0x1p63;

	grid_cell(grid, STYLE_WARNING, "%s",
		  phase->unprobed_ns ? percent_text(coverage, 1).text : "");
	grid_cell(grid, STYLE_PLAIN, "%s", scales ? count_text(totals->count / coverage).text : "");
	grid_cell(grid, STYLE_PLAIN, "%s",
		  scales ? duration_text(totals->sum_ns / coverage).text : "");
}

static void add_node(struct grid *grid, const struct analysis *analysis,
		     const struct phase_node *node)
{
	const struct phase *phase = &analysis->phases.list.items[node->phase];
	const struct distribution *durations = &node->durations;
	const char *mark = phase->unprobed_ns ? ESTIMATE_MARK : "";
	int indent = node->outline.depth * TEXT_INDENT;

	grid_cell(grid, STYLE_PLAIN, "%*s%s", indent, "",
		  catalog_string(analysis->catalog, phase->name));
	grid_cell(grid, STYLE_PLAIN, "%s%s", mark, count_text(node->totals.count).text);
	grid_cell(grid, STYLE_BOLD, "%s%s", durations->count ? mark : "",
		  durations->count ? duration_text(node->totals.sum_ns).text : "-");
	duration_if(grid, durations->count, node->totals.self_ns);
	duration_if(grid, durations->count, durations->min_ns);
	duration_if(grid, durations->count, distribution_percentile(durations, 50));
	duration_if(grid, durations->count, distribution_percentile(durations, 99));
	duration_if(grid, durations->count, durations->max_ns);
	count_if_any(grid, node->totals.unfinished);
	count_if_any(grid, node->totals.untimed);
	add_estimate(grid, phase, &node->totals);
	grid_cell(grid, STYLE_WARNING, "%s",
		  phase_is_below_probe_cost(phase) ? TOO_SHORT_MARK : "");
	if (phase->items_name) {
		grid_cell(grid, STYLE_DIM, "%*s%s", indent + TEXT_INDENT, "",
			  catalog_string(analysis->catalog, phase->items_name));
		grid_cell(grid, STYLE_DIM, "%s%s", mark, count_text(node->totals.items).text);
		grid_end_row(grid);
	}
}

static void print_footnotes(struct text_writer *out, const struct phases *phases)
{
	bool estimated = false;
	u64 cost_ns = 0;

	vec_each(phase, &phases->list) {
		estimated |= phase->unprobed_ns > 0;
		if (phase_is_below_probe_cost(phase))
			cost_ns = MAX(cost_ns, phase->probe_cost_ns);
	}
	if (estimated)
		text_line(
			out, 1, STYLE_WARNING,
			ESTIMATE_MARK
			" Estimate: probed only part of the time. The Est. columns scale it up to the whole run.");
	if (cost_ns)
		text_line(out, 1, STYLE_WARNING,
			  TOO_SHORT_MARK " Too short to measure above the probes' own cost of %s: "
					 "trust the count, not the times.",
			  duration_text(cost_ns).text);
}

void text_phase_tree(struct text_writer *out, const struct analysis *analysis)
{
	const struct phases *phases = &analysis->phases;
	struct grid grid = {};
	size_t idle = 0;

	if (!phases->tree.count)
		return;
	grid_column(&grid, "Phase", COLUMN_NAME);
	grid_column(&grid, "Count", 0);
	grid_column(&grid, "Total", 0);
	grid_column(&grid, "Self", COLUMN_OPTIONAL);
	grid_column(&grid, "Min", COLUMN_OPTIONAL);
	grid_column(&grid, "p50", 0);
	grid_column(&grid, "p99", 0);
	grid_column(&grid, "Max", 0);
	grid_column(&grid, "Unfinished", COLUMN_WRAPS);
	grid_column(&grid, "Untimed", COLUMN_WRAPS);
	grid_column(&grid, "Coverage", COLUMN_WRAPS | COLUMN_LEADS);
	grid_column(&grid, "Est. count", COLUMN_WRAPS);
	grid_column(&grid, "Est. total", COLUMN_WRAPS);
	grid_column(&grid, "", COLUMN_WRAPS);
	vec_each(node, &phases->tree) {
		bool is_leaf = node == vec_last(&phases->tree) ||
			       node[1].outline.depth <= node->outline.depth;

		if (!is_leaf || has_run(&phases->list.items[node->phase]) ||
		    ++idle <= IDLE_PHASES_SHOWN)
			add_node(&grid, analysis, node);
	}
	text_heading(out, "Phases");
	grid_print(&grid, out);
	if (idle > IDLE_PHASES_SHOWN)
		text_line(out, 1, STYLE_DIM, "and %s that never ran",
			  counted(idle - IDLE_PHASES_SHOWN, "more phase").text);
	print_footnotes(out, phases);
}

static void add_worker(struct grid *grid, const struct run *run, const struct phase *phase,
		       const struct phase_worker *row)
{
	const struct catalog *catalog = run->catalog;
	const struct worker *first = &phase->workers.items[0].worker, *worker = &row->worker;
	const struct def_process *process = catalog_process(catalog, worker->process);
	u32 last_process = vec_last(&phase->workers)->worker.process;
	bool several_hosts = catalog_process(catalog, first->process)->host !=
			     catalog_process(catalog, last_process)->host;
	bool is_slowest =
		spread_diff(&phase->worker_ns) && row->totals.sum_ns == phase->worker_ns.max;
	u64 timed = row->totals.count - row->totals.untimed;
	scoped_free char *label = worker_label(catalog, *worker);
	scoped_free char *thread = thread_label(catalog, worker->thread);
	scoped_free char *owner = process_label(catalog, worker->process);
	scoped_free char *group = group_label(catalog, worker->process, several_hosts);

	grid_cell(grid, STYLE_PLAIN, "%s", label);
	grid_figure(grid, count_text(row->totals.count));
	grid_cell(grid, is_slowest ? STYLE_BAD : STYLE_BOLD, "%s",
		  timed ? duration_text(row->totals.sum_ns).text : "-");
	duration_if(grid, timed, (double)row->totals.sum_ns / MAX(timed, 1));
	duration_if(grid, timed, row->max_ns);
	grid_cell(grid, STYLE_PLAIN, "%s",
		  phase->items_name ? count_text(row->totals.items).text : "");
	text_split_cells(grid, run, &row->split);
	grid_cell(grid, STYLE_DIM, "%s", first->process != last_process ? owner : "");
	grid_cell(grid, STYLE_DIM, "%s", several_hosts || process->container ? group : "");
	grid_cell(grid, STYLE_ACCENT, "%s",
		  phase->workers.count > 1 ? bar_text(row->totals.sum_ns, phase->worker_ns.max).text
					   : "");
	grid_cell(grid, STYLE_DIM, "%s", worker->id && worker->thread ? thread : "");
}

static int descending(const void *a, const void *b)
{
	return COMPARE(*(const u64 *)b, *(const u64 *)a);
}

/* The least time of the `limit` busiest workers. */
static u64 least_shown_ns(const struct phase *phase, size_t limit)
{
	scoped_vec VEC(u64) sums = {};

	vec_each(row, &phase->workers)
		vec_push(&sums, row->totals.sum_ns);
	vec_sort(&sums, descending);
	return sums.count > limit ? sums.items[limit - 1] : 0;
}

static void print_workers(struct text_writer *out, const struct run *run, const struct phase *phase)
{
	size_t limit = MAX(WORKERS_SHOWN, out->options.top), shown = 0;
	u64 least_ns = least_shown_ns(phase, limit);
	struct grid grid = {};

	grid_column(&grid, "Worker", COLUMN_NAME);
	grid_column(&grid, "Count", 0);
	grid_column(&grid, "Total", 0);
	grid_column(&grid, "Mean", COLUMN_OPTIONAL);
	grid_column(&grid, "Longest", COLUMN_OPTIONAL);
	grid_column(&grid, catalog_string(run->catalog, phase->items_name), COLUMN_OPTIONAL);
	text_split_columns(&grid, run);
	grid_column(&grid, "Process", COLUMN_NAME | COLUMN_OPTIONAL);
	grid_column(&grid, "In", COLUMN_NAME | COLUMN_OPTIONAL);
	grid_column(&grid, "", COLUMN_BAR);
	grid_column(&grid, "Thread", COLUMN_NAME | COLUMN_OPTIONAL);
	vec_each(row, &phase->workers) {
		if (row->totals.sum_ns < least_ns || shown == limit)
			continue;
		add_worker(&grid, run, phase, row);
		shown++;
	}
	grid_print(&grid, out);
	if (shown < phase->workers.count)
		text_line(out, 1, STYLE_DIM, "and %s with less time (see --top)",
			  counted(phase->workers.count - shown, "more worker").text);
}

static void print_phase(struct text_writer *out, const struct run *run, const struct phase *phase)
{
	const struct catalog *catalog = run->catalog;
	const struct spread *times = &phase->worker_ns, *items = &phase->worker_items;

	text_heading(out, "Phase %s%s", catalog_string(catalog, phase->name),
		     phase->unprobed_ns ? " (estimate)" : "");
	print_workers(out, run, phase);
	text_line(out, 1, STYLE_BOLD, "Min: %s, Avg: %s, Max: %s, Diff: %s, Sum: %s, Workers: %llu",
		  duration_text(times->min).text, duration_text(spread_average(times)).text,
		  duration_text(times->max).text, duration_text(spread_diff(times)).text,
		  duration_text(times->sum).text, times->count);
	if (phase->items_name)
		text_line(out, 2, STYLE_PLAIN, "%s: Min: %s, Avg: %s, Max: %s, Diff: %s, Sum: %s",
			  catalog_string(catalog, phase->items_name), count_text(items->min).text,
			  mean_count_text(spread_average(items)).text, count_text(items->max).text,
			  count_text(spread_diff(items)).text, count_text(items->sum).text);
	text_histogram(out, &phase->durations);
}

static int longest_first(const void *a, const void *b)
{
	const struct phase *left = *(struct phase *const *)a, *right = *(struct phase *const *)b;

	return COMPARE(right->totals.sum_ns, left->totals.sum_ns) ?: COMPARE(left, right);
}

void text_phase_details(struct text_writer *out, const struct analysis *analysis)
{
	scoped_vec VEC(const struct phase *) timed = {};

	vec_each(phase, &analysis->phases.list)
		if (phase->durations.count && !phase->is_cycle)
			vec_push(&timed, phase);
	vec_sort(&timed, longest_first);
	for (size_t i = 0; i < MIN(timed.count, out->options.top); i++)
		print_phase(out, &analysis->run, timed.items[i]);
	if (timed.count > out->options.top) {
		text_gap(out);
		text_line(out, 0, STYLE_DIM, "Worker tables of %s are left out (see --top).",
			  counted(timed.count - out->options.top, "shorter phase").text);
	}
}
