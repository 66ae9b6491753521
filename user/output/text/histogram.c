/* Histograms with round edges: evenly spaced where the range is narrow, else 1, 2, 5, 10, ... */
#include <math.h>

#include "output/text/report.h"

constexpr int LEAST_COUNT = 5; /* Fewer durations have no shape worth drawing. */
constexpr int MAX_EVEN_ROWS = 12;
constexpr int MAX_EVEN_RATIO = 10; /* Of the longest duration to the shortest. */
/* Of the longest. Narrower rows would only show the buckets' edges. */
constexpr double LEAST_ROW_SHARE = 0.03;

struct histogram_row {
	double from_ns, to_ns;
	u64 count;
};

/* The least of 1, 2, 5, 10, ... that is above `ns`. */
static double round_above(double ns)
{
	for (double decade = 1;; decade *= 10) {
		if (decade > ns)
			return decade;
		if (2 * decade > ns)
			return 2 * decade;
		if (5 * decade > ns)
			return 5 * decade;
	}
}

/* 0 where the edges are not evenly spaced. */
static double even_step_ns(const struct distribution *durations)
{
	double min_ns = durations->min_ns, max_ns = durations->max_ns;

	if (max_ns > MAX_EVEN_RATIO * min_ns)
		return 0;
	return round_above(fmax((max_ns - min_ns) / MAX_EVEN_ROWS, LEAST_ROW_SHARE * max_ns));
}

void text_histogram(struct text_writer *out, const struct distribution *durations)
{
	scoped_vec VEC(struct histogram_row) rows = {};
	double step_ns = even_step_ns(durations);
	double from_ns = step_ns > 0 ? floor(durations->min_ns / step_ns) * step_ns : 0;
	u64 below = 0, most = 0;
	struct grid grid = {};

	while (from_ns <= (double)durations->max_ns) {
		double to_ns = step_ns > 0 ? from_ns + step_ns : round_above(from_ns);
		u64 count = distribution_count_below(durations, to_ns) - below;

		/* A run of empty rows prints as one. */
		if (count || (rows.count && vec_last(&rows)->count))
			vec_push(&rows, (struct histogram_row){ from_ns, to_ns, count });
		else if (rows.count)
			vec_last(&rows)->to_ns = to_ns;
		most = MAX(most, count);
		below += count;
		from_ns = to_ns;
	}
	if (durations->count < LEAST_COUNT || rows.count < 2)
		return;
	grid_column(&grid, "From", 0);
	grid_column(&grid, "To", 0);
	grid_column(&grid, "Count", 0);
	grid_column(&grid, "", COLUMN_BAR);
	vec_each(row, &rows) {
		grid_figure(&grid, duration_text(row->from_ns));
		grid_figure(&grid, duration_text(row->to_ns));
		grid_cell(&grid, row->count ? STYLE_PLAIN : STYLE_DIM, "%s",
			  count_text(row->count).text);
		grid_cell(&grid, STYLE_ACCENT, "%s", bar_text(row->count, most).text);
	}
	text_gap(out);
	grid_print(&grid, out);
}
