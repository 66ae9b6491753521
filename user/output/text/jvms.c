/* A JVM on one screen: the first questions about its pauses, safepoints and compilers. */
#include "output/text/report.h"

/* Unless a detail level is asked for, lists are this long and a table has its largest rows. */
constexpr int BRIEF_LIST = 3;
constexpr int BRIEF_ROWS = 10;
constexpr int BRIEF_WORKERS = 8;
/* Once is how a JIT learns. */
constexpr int REPEATED = 2;

struct page {
	struct text_writer *out;
	const struct analysis *analysis;
	const struct catalog *catalog;
	const struct jvm_summary *jvm;
	size_t list_length;
};

#define each_listed(item, page, vec) \
	vec_each(item, vec)          \
		if ((size_t)(item - (vec)->items) < (page)->list_length)

static void name_cell(struct grid *grid, const struct page *page, u32 string)
{
	grid_cell(grid, STYLE_PLAIN, "%s", name_or_unknown(page->catalog, string));
}

static void duration_columns(struct grid *grid)
{
	grid_column(grid, "Count", 0);
	grid_column(grid, "Total", 0);
	grid_column(grid, "p50", COLUMN_OPTIONAL);
	grid_column(grid, "p99", COLUMN_OPTIONAL);
	grid_column(grid, "Max", 0);
}

static void duration_cells(struct grid *grid, const struct tally *tally)
{
	grid_figure(grid, count_text(tally->count));
	grid_figure(grid, duration_text(tally->sum_ns));
	grid_figure(grid, duration_text(distribution_percentile(&tally->durations, 50)));
	grid_figure(grid, duration_text(distribution_percentile(&tally->durations, 99)));
	grid_figure(grid, duration_text(tally->durations.max_ns));
}

static void print_durations(const struct page *page, const char *title,
			    const struct tallies *tallies)
{
	struct grid grid = {};

	grid_column(&grid, title, COLUMN_NAME);
	duration_columns(&grid);
	vec_each(tally, &tallies->list) {
		name_cell(&grid, page, tally->key.name);
		duration_cells(&grid, tally);
	}
	grid_print(&grid, page->out);
}

static void print_pauses(const struct page *page)
{
	const struct jvm_summary *jvm = page->jvm;
	const struct distribution *durations = &jvm->pause_durations;

	if (!durations->count) {
		text_line(page->out, 1, STYLE_PLAIN, "No GC pause was seen.");
		return;
	}
	text_line(page->out, 1, STYLE_PLAIN, "Paused %s of the time in %s: p50 %s, p99 %s, max %s",
		  percent_text(jvm->pauses.sum_ns, jvm_watched_ns(jvm)).text,
		  counted(durations->count, "GC pause").text,
		  duration_text(distribution_percentile(durations, 50)).text,
		  duration_text(distribution_percentile(durations, 99)).text,
		  duration_text(durations->max_ns).text);
	print_durations(page, "Pause", &jvm->pauses);
}

static bool is_time(const struct cycle_row *row)
{
	return !(row->flags & (ROW_COUNT | ROW_INSTANT));
}

static size_t count_longer_rows(const struct cycle *cycle, const struct cycle_row *than)
{
	size_t count = 0;

	vec_each(row, &cycle->rows)
		count += is_time(row) && row->spread.max > than->spread.max;
	return count;
}

/* The pauses and the largest rows, with those that they are part of. */
static void print_brief_cycle(const struct page *page, const struct cycle *cycle)
{
	scoped_vec VEC(struct cycle_row) rows = {};
	struct cycle brief = *cycle;
	u32 child_depth = 0;

	vec_extend(&rows, cycle->rows.count);
	brief.rows.items = rows.items + rows.count;
	brief.rows.count = 0;
	for (size_t i = cycle->rows.count; i--;) {
		const struct cycle_row *row = &cycle->rows.items[i];

		if (!is_time(row) ||
		    (row->depth >= child_depth && !text_starts(row->name, "Pause") &&
		     count_longer_rows(cycle, row) >= BRIEF_ROWS))
			continue;
		child_depth = row->depth;
		*--brief.rows.items = *row;
		brief.rows.items->detail = 0;
		brief.rows.count++;
	}
	if (brief.workers.count > BRIEF_WORKERS)
		brief.workers.count = 0;
	text_cycle(page->out, page->analysis, &brief);
}

static void print_worst_pause(const struct page *page)
{
	const struct jvm_summary *jvm = page->jvm;

	/* With a detail level, the section on cycles has the worst of each kind in full. */
	if (jvm->worst_pause.cycle && jvm->worst_pause.cycle == jvm->worst_cycle.number &&
	    !page->out->options.has_detail)
		print_brief_cycle(page, &jvm->worst_cycle);
}

static void print_imbalances(const struct page *page)
{
	struct grid grid = {};

	if (!page->jvm->imbalances.count)
		return;
	text_heading(page->out, "Most unbalanced phases, by Max less Avg");
	grid_column(&grid, "Phase", COLUMN_NAME);
	duration_columns(&grid);
	each_listed(tally, page, &page->jvm->imbalances.list) {
		grid_cell(&grid, STYLE_PLAIN, "%s", (const char *)(uintptr_t)tally->key.name);
		duration_cells(&grid, tally);
	}
	grid_print(&grid, page->out);
}

static void print_safepoints(const struct page *page)
{
	const struct jvm_summary *jvm = page->jvm;
	struct grid grid = {};

	if (!jvm->safepoints.count)
		return;
	text_heading(page->out, "%s took %s of the time; reaching one, at most %s",
		     counted(jvm->safepoints.count, "safepoint").text,
		     percent_text(jvm->safepoints.sum_ns, jvm_watched_ns(jvm)).text,
		     duration_text(jvm->longest_reach_ns).text);
	if (page->out->options.has_detail)
		print_durations(page, "Operation", &jvm->safepoints);
	grid_column(&grid, "Slowest", COLUMN_NAME);
	grid_column(&grid, "At", COLUMN_OPTIONAL);
	grid_column(&grid, "To reach", 0);
	grid_column(&grid, "Inside", 0);
	grid_column(&grid, "Last to arrive", COLUMN_NAME);
	each_listed(leader, page, &jvm->slowest_safepoints) {
		const struct event_safepoint *safepoint = &leader->event.safepoint;
		scoped_free char *last = thread_label(page->catalog, safepoint->last_thread);

		name_cell(&grid, page, safepoint->operation);
		grid_figure(&grid, offset_text(run_offset_ns(&page->analysis->run,
							     leader->event.time_ns)));
		grid_figure(&grid, duration_text(safepoint->reach_ns));
		grid_figure(&grid, duration_text(safepoint->inside_ns));
		grid_cell(&grid, STYLE_PLAIN, "%s", safepoint->last_thread ? last : "");
	}
	grid_print(&grid, page->out);
}

static void print_compilations(const struct page *page)
{
	const struct jvm_summary *jvm = page->jvm;
	struct grid grid = {};

	if (!jvm->compilations.count)
		return;
	text_heading(page->out, "%s took %s; %s failed, %s unfinished",
		     counted(jvm->compilations.count, "compilation").text,
		     duration_text(jvm->compilations.sum_ns).text,
		     count_text(jvm->compilations_failed).text,
		     count_text(jvm->compilations_unfinished).text);
	if (page->out->options.has_detail)
		print_durations(page, "Compiler", &jvm->compilations);
	grid_column(&grid, "Costliest", COLUMN_NAME);
	grid_column(&grid, "Id", COLUMN_OPTIONAL);
	grid_column(&grid, "Tier", COLUMN_LEFT);
	grid_column(&grid, "Time", 0);
	grid_column(&grid, "Code bytes", COLUMN_OPTIONAL);
	each_listed(leader, page, &jvm->costliest_compilations) {
		const struct event_compilation *compilation = &leader->event.compilation;

		name_cell(&grid, page, catalog_frame(page->catalog, compilation->method)->function);
		grid_cell(&grid, STYLE_PLAIN, "%llu", compilation->id);
		grid_cell(&grid, STYLE_PLAIN, "%llu%s%s", compilation->tier,
			  compilation->osr_bci ? " OSR" : "",
			  compilation->succeeded ? "" : " failed");
		grid_figure(&grid, duration_text(compilation->duration_ns));
		if (compilation->code_bytes)
			grid_figure(&grid, count_text(present_value(compilation->code_bytes)));
		grid_end_row(&grid);
	}
	grid_print(&grid, page->out);
	each_listed(tally, page, &jvm->failures.list)
		text_line(page->out, 1, STYLE_PLAIN, "%s: %s",
			  counted(tally->count, "failure").text,
			  catalog_string(page->catalog, tally->key.name));
}

static void commonest_trap_cell(struct grid *grid, const struct page *page, struct tally_key method)
{
	vec_each(trap, &page->jvm->deoptimisations.list) {
		const struct def_frame *place = catalog_frame(page->catalog, trap->key.detail);
		const char *reason = name_or_unknown(page->catalog, trap->key.name);

		if (place->function != method.name || place->descriptor != method.detail)
			continue;
		if (place->bci)
			grid_cell(grid, STYLE_PLAIN, "%s at bci %llu", reason,
				  present_value(place->bci));
		else
			grid_cell(grid, STYLE_PLAIN, "%s", reason);
		return;
	}
}

static void print_deoptimisations(const struct page *page)
{
	const struct tallies *methods = &page->jvm->deoptimised;
	struct grid grid = {};

	if (!methods->count)
		return;
	text_heading(page->out, "%s in %s", counted(methods->count, "deoptimisation").text,
		     counted(methods->list.count, "method").text);
	grid_column(&grid, "Again and again", COLUMN_NAME);
	grid_column(&grid, "Count", 0);
	grid_column(&grid, "Most often", COLUMN_NAME);
	each_listed(tally, page, &methods->list) {
		if (tally->count < REPEATED)
			break;
		name_cell(&grid, page, tally->key.name);
		grid_figure(&grid, count_text(tally->count));
		commonest_trap_cell(&grid, page, tally->key);
	}
	grid_print(&grid, page->out);
}

static void print_compiler_phases(const struct page *page)
{
	struct grid grid = {};

	if (!page->jvm->compiler_phases.count)
		return;
	text_heading(page->out, "Compiler phases, each with those inside it");
	grid_column(&grid, "Phase", COLUMN_NAME);
	grid_column(&grid, "Compiler", COLUMN_LEFT);
	grid_column(&grid, "Level", 0);
	duration_columns(&grid);
	each_listed(tally, page, &page->jvm->compiler_phases.list) {
		name_cell(&grid, page, tally->key.name);
		name_cell(&grid, page, tally->key.detail);
		grid_figure(&grid, count_text(tally->key.number));
		duration_cells(&grid, tally);
	}
	grid_print(&grid, page->out);

	text_gap(page->out);
	grid_column(&grid, "Compiler thread", COLUMN_NAME);
	duration_columns(&grid);
	each_listed(tally, page, &page->jvm->compiler_threads.list) {
		scoped_free char *label = thread_label(page->catalog, tally->key.name);

		grid_cell(&grid, STYLE_PLAIN, "%s", label);
		duration_cells(&grid, tally);
	}
	grid_print(&grid, page->out);
}

static void print_inlining(const struct page *page)
{
	struct grid grid = {};

	if (!page->jvm->inlining.count)
		return;
	text_heading(page->out, "%s", counted(page->jvm->inlining.count, "inlining decision").text);
	grid_column(&grid, "Message", COLUMN_NAME);
	grid_column(&grid, "Inlined", COLUMN_LEFT);
	grid_column(&grid, "Count", 0);
	each_listed(tally, page, &page->jvm->inlining.list) {
		name_cell(&grid, page, tally->key.name);
		grid_cell(&grid, STYLE_PLAIN, "%s", tally->key.detail ? "yes" : "no");
		grid_figure(&grid, count_text(tally->count));
	}
	grid_print(&grid, page->out);
}

static void print_title(const struct page *page)
{
	const struct catalog *catalog = page->catalog;
	const struct jvm_summary *jvm = page->jvm;
	scoped_free char *process =
		process_label(catalog, catalog_thread(catalog, jvm->thread)->process);

	if (jvm->about.version)
		text_heading(page->out, "JVM %s: JDK %llu with %s, watched for %s", process,
			     jvm->about.version, catalog_string(catalog, jvm->about.collector),
			     duration_text(jvm_watched_ns(jvm)).text);
	else
		text_heading(page->out, "JVM %s", process);
}

void text_jvms(struct text_writer *out, const struct analysis *analysis)
{
	vec_each(jvm, &analysis->jvms.list) {
		struct page page = { out, analysis, analysis->catalog, jvm,
				     out->options.has_detail ? out->options.top
							     : MIN(out->options.top, BRIEF_LIST) };

		print_title(&page);
		print_pauses(&page);
		print_worst_pause(&page);
		print_imbalances(&page);
		print_safepoints(&page);
		print_compilations(&page);
		print_deoptimisations(&page);
		/* These were asked for. */
		page.list_length = out->options.top;
		print_compiler_phases(&page);
		print_inlining(&page);
	}
}
