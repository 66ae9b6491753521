/* The frame view, and what the samples of JVMs were doing. */
#include "output/text/report.h"

constexpr int STACKS_SHOWN = 3;
constexpr int BRIEF_LIST = 5;

static const char *function_of(const struct catalog *catalog, u32 frame)
{
	return name_or_unknown(catalog, catalog_frame(catalog, frame)->function);
}

static void counter_columns(struct grid *grid)
{
	grid_column(grid, "Invocations", 0);
	grid_column(grid, "Backedges", COLUMN_OPTIONAL);
	grid_column(grid, "Cost", COLUMN_OPTIONAL);
}

static void counter_cells(struct grid *grid, const struct java_method *method, enum frame_kind kind)
{
	const struct event_method_counters *counters = &method->counters;
	const char *mark = counters->lower_bound ? "+" : "";
	u64 cost = java_frame_cost(method, kind);

	if (method->has_counters && kind != FRAME_JAVA_NATIVE) {
		grid_cell(grid, STYLE_PLAIN, "%s%s", count_text(counters->invocations).text, mark);
		grid_cell(grid, STYLE_PLAIN, "%s%s", count_text(counters->backedges).text, mark);
	} else {
		grid_blank(grid);
		grid_blank(grid);
	}
	if (cost)
		grid_cell(grid, STYLE_PLAIN, "%s B", count_text(cost).text);
	else
		grid_blank(grid);
}

static u64 unoptimised(const struct java_method *method)
{
	return java_method_samples(method, FRAME_JAVA_INTERPRETED) +
	       java_method_samples(method, FRAME_JAVA_C1);
}

static int most_unoptimised_first(const void *a, const void *b)
{
	const struct java_method *const *left = a, *const *right = b;

	return COMPARE(unoptimised(*right), unoptimised(*left)) ?: COMPARE(*left, *right);
}

static void share_cell(struct grid *grid, u64 part, u64 whole)
{
	grid_figure(grid, part ? percent_text(part, whole) : (struct short_text){});
}

static void print_unoptimised(struct text_writer *out, const struct frame_view *view)
{
	scoped_vec VEC(const struct java_method *) methods = {};
	struct grid grid = {};

	vec_each(method, &view->methods)
		if (unoptimised(method))
			vec_push(&methods, method);
	if (!methods.count)
		return;
	vec_sort(&methods, most_unoptimised_first);
	methods.count = MIN(methods.count, out->options.top);
	text_heading(out, "Hot Java methods that ran interpreted or in C1, as shares of %s",
		     counted(view->samples, "Java sample").text);
	grid_column(&grid, "Method", COLUMN_NAME);
	grid_column(&grid, "Interpreted", 0);
	grid_column(&grid, "C1", 0);
	grid_column(&grid, "C2", 0);
	grid_column(&grid, "Last tier", 0);
	counter_columns(&grid);
	vec_each(each, &methods) {
		const struct java_method *method = *each;
		u64 in_c1 = java_method_samples(method, FRAME_JAVA_C1);

		grid_cell(&grid, STYLE_PLAIN, "%s", function_of(view->catalog, method->frame));
		share_cell(&grid, java_method_samples(method, FRAME_JAVA_INTERPRETED),
			   view->samples);
		share_cell(&grid, in_c1, view->samples);
		share_cell(&grid, java_method_samples(method, FRAME_JAVA_C2), view->samples);
		grid_figure(&grid, method->has_counters ? count_text(method->counters.tier)
							: (struct short_text){});
		counter_cells(&grid, method, in_c1 ? FRAME_JAVA_C1 : FRAME_JAVA_INTERPRETED);
	}
	grid_print(&grid, out);
}

static void print_stack(struct text_writer *out, const struct frame_view *view,
			const struct java_stack *stack)
{
	scoped_free char *process = process_label(view->catalog, stack->process);
	struct java_cursor cursor = { stack->stack };
	struct grid grid = {};
	u64 hidden = 0;

	text_heading(out, "Hot Java stack of %s: %s of the Java samples", process,
		     percent_text(stack->samples, view->samples).text);
	grid_column(&grid, "#", 0);
	grid_column(&grid, "Method", COLUMN_NAME);
	grid_column(&grid, "Kind", COLUMN_LEFT);
	grid_column(&grid, "Distance", 0);
	counter_columns(&grid);
	grid_column(&grid, "Line", COLUMN_NAME | COLUMN_OPTIONAL);
	while (java_cursor_next(&cursor, view->catalog)) {
		u32 frame = cursor.place.frame;
		enum frame_kind kind = catalog_frame(view->catalog, frame)->kind;

		if (cursor.place.number >= out->options.top) {
			hidden++;
			continue;
		}

		scoped_free char *place = frame_place(view->catalog, frame);

		grid_figure(&grid, count_text(cursor.place.number));
		grid_cell(&grid, STYLE_PLAIN, "%s", function_of(view->catalog, frame));
		grid_cell(&grid, STYLE_PLAIN, "%s", java_kind_name(kind));
		grid_cell(&grid, STYLE_PLAIN, "%d", cursor.place.distance);
		counter_cells(&grid, frame_view_method(view, stack->process, frame), kind);
		grid_cell(&grid, STYLE_DIM, "%s", place);
	}
	grid_print(&grid, out);
	if (hidden)
		text_line(out, 1, STYLE_DIM, "and %s", counted(hidden, "more frame").text);
}

/* Without `id_title`, the tallies are of methods. */
static void print_tallies(struct text_writer *out, const struct catalog *catalog, const char *title,
			  const struct tallies *tallies, const char *id_title)
{
	struct grid grid = {};

	if (!tallies->count)
		return;
	text_heading(out, "%s: %s", title, counted(tallies->count, "sample").text);
	grid_column(&grid, id_title ?: "Method", COLUMN_NAME);
	grid_column(&grid, "Samples", 0);
	grid_column(&grid, "Share", 0);
	grid_column(&grid, "Process", COLUMN_NAME | COLUMN_OPTIONAL);
	for (size_t i = 0; i < MIN(tallies->list.count, MIN(out->options.top, BRIEF_LIST)); i++) {
		const struct tally *tally = &tallies->list.items[i];
		scoped_free char *process = process_label(catalog, tally->key.detail);

		if (id_title)
			grid_cell(&grid, STYLE_PLAIN, "%llu", tally->key.name);
		else
			grid_cell(&grid, STYLE_PLAIN, "%s", function_of(catalog, tally->key.name));
		grid_figure(&grid, count_text(tally->count));
		grid_figure(&grid, percent_text(tally->count, tallies->count));
		grid_cell(&grid, STYLE_DIM, "%s", process);
	}
	grid_print(&grid, out);
}

static void print_latencies(struct text_writer *out, const struct analysis *analysis)
{
	const struct java_samples *samples = &analysis->java_samples;

	if (!samples->longest_latencies.count)
		return;

	const struct event *longest = &samples->longest_latencies.items->event;
	scoped_free char *thread = thread_label(analysis->catalog, longest->thread);

	text_heading(out, "A safepoint was waiting for the thread in %s",
		     counted(samples->safepoint_latencies.count, "sample").text);
	text_line(out, 1, STYLE_PLAIN, "It arrived a median of %s later. %s took %s from here:",
		  duration_text(distribution_percentile(&samples->safepoint_latencies, 50)).text,
		  thread, duration_text(longest->safepoint_latency.latency_ns).text);
	text_stack(out, analysis->catalog, longest->safepoint_latency.stack,
		   longest->safepoint_latency.end);
}

static void print_states(struct text_writer *out, const struct java_samples *samples)
{
	u64 count = java_samples_count(samples);

	if (!count)
		return;
	text_heading(out, "JVM threads: %s in Java, %s in native code, %s in the VM",
		     percent_text(samples->in_java, count).text,
		     percent_text(samples->in_native, count).text,
		     percent_text(samples->in_vm, count).text);
}

void text_java(struct text_writer *out, const struct analysis *analysis)
{
	const struct java_samples *samples = &analysis->java_samples;
	const struct frame_view *view = &analysis->frame_view;

	print_states(out, samples);
	print_unoptimised(out, view);
	for (size_t i = 0; i < MIN(view->stacks.count, STACKS_SHOWN); i++)
		print_stack(out, view, &view->stacks.items[i]);
	if (view->samples)
		text_line(
			out, 1, STYLE_DIM,
			"+ marks a lower bound: optimised code does not count. Cost is the size of "
			"the bytecodes or instructions. At the top of a compiled frame, the line "
			"and the inlined methods are those of the next call or safepoint.");
	print_tallies(out, analysis->catalog, "Virtual threads", &samples->virtual_threads, "Id");
	print_tallies(out, analysis->catalog, "Methods being compiled", &samples->compiling,
		      nullptr);
	print_tallies(out, analysis->catalog, "Garbage collections", &samples->collections,
		      "GC id");
	print_latencies(out, analysis);
}
