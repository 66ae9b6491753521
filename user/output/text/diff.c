#include <math.h>

#include "output/diff_report.h"
#include "output/text/report.h"

static const char *const side_titles[SIDES] = { "Before", "After" };

static void add_verdict(struct grid *grid, const struct change *change)
{
	static const enum text_style styles[] = {
		[CHANGE_WITHIN_NOISE] = STYLE_DIM, [CHANGE_SLOWER] = STYLE_BAD,
		[CHANGE_FASTER] = STYLE_GOOD,	   [CHANGE_UNCERTAIN] = STYLE_WARNING,
		[CHANGE_ADDED] = STYLE_WARNING,	   [CHANGE_REMOVED] = STYLE_WARNING,
	};

	if (isfinite(change->ratio))
		grid_cell(grid, STYLE_BOLD, "%+.1f%%", change->ratio * 100);
	else
		grid_blank(grid);
	if (isfinite(change->noise))
		grid_cell(grid, STYLE_DIM, "±%.1f%%", change->noise * 100);
	else
		grid_blank(grid);
	grid_cell(grid, change->fails ? STYLE_BAD : styles[change->verdict], "%s%s",
		  change_verdict_name(change->verdict), change->fails ? ": FAILS" : "");
}

static void add_columns(struct grid *grid, const char *title)
{
	grid_column(grid, title, COLUMN_NAME);
	grid_column(grid, side_titles[BEFORE], 0);
	grid_column(grid, side_titles[AFTER], 0);
	grid_column(grid, "Change", 0);
	grid_column(grid, "Noise", 0);
	grid_column(grid, "", COLUMN_LEFT);
}

static void add_change(struct grid *grid, const char *name, const struct change *change,
		       bool is_time)
{
	grid_cell(grid, STYLE_PLAIN, "%s", name);
	for (int side = 0; side < SIDES; side++) {
		const struct measurement *measurement = &change->sides[side];

		if (!measurement->count)
			grid_cell(grid, STYLE_DIM, "-");
		else if (is_time)
			grid_figure(grid, duration_text(measurement->value));
		else
			grid_figure(grid, count_text(measurement->value));
	}
	add_verdict(grid, change);
}

static void add_pair(struct grid *grid, struct short_text before, struct short_text after)
{
	grid_cell(grid, STYLE_PLAIN, "%s → %s", before.text, after.text);
}

static struct short_text p99_text(const struct measurement *measurement)
{
	if (!measurement->count)
		return (struct short_text){ "-" };
	return duration_text(distribution_percentile(measurement->durations, 99));
}

static void print_phases(struct text_writer *out, const struct diff *diff)
{
	struct grid grid = {};

	if (!diff->phases.count)
		return;
	add_columns(&grid, "Phase");
	grid_column(&grid, "Count", COLUMN_OPTIONAL);
	grid_column(&grid, "p99", COLUMN_OPTIONAL);
	grid_column(&grid, "Total", COLUMN_OPTIONAL);
	vec_each(change, &diff->phases) {
		const struct measurement *before = &change->sides[BEFORE],
					 *after = &change->sides[AFTER];

		add_change(&grid, catalog_string(diff->catalog, change->name), change, true);
		add_pair(&grid, count_text(before->count), count_text(after->count));
		add_pair(&grid, p99_text(before), p99_text(after));
		add_pair(&grid, duration_text(before->sum_ns), duration_text(after->sum_ns));
	}
	text_heading(out, "Mean time of each phase");
	grid_print(&grid, out);
}

static void print_functions(struct text_writer *out, const struct diff *diff)
{
	const struct measurement *all = diff->sampled.sides;
	bool is_time = diff->runs[AFTER].analysis->run.period_is_time;
	struct grid grid = {};

	if (!all[BEFORE].count || !all[AFTER].count)
		return;
	add_columns(&grid, "Function");
	grid_column(&grid, "Share", COLUMN_OPTIONAL);
	add_change(&grid, "[all samples]", &diff->sampled, is_time);
	grid_end_row(&grid);
	for (size_t i = 0; i < MIN(diff->functions.count, out->options.top); i++) {
		const struct change *change = &diff->functions.items[i];

		add_change(&grid, name_or_unknown(diff->catalog, change->name), change, is_time);
		add_pair(&grid, percent_text(change->sides[BEFORE].count, all[BEFORE].count),
			 percent_text(change->sides[AFTER].count, all[AFTER].count));
	}
	text_heading(out, "%s in each function itself",
		     run_period_title(&diff->runs[AFTER].analysis->run));
	grid_print(&grid, out);
	if (diff->scale != 1)
		text_line(out, 1, STYLE_DIM,
			  "Before is scaled by %.3g, to the same length of time.", diff->scale);
}

static void print_side(struct text_writer *out, const struct diff *diff, int side)
{
	const struct run *run = &diff->runs[side].analysis->run;

	vec_each(capture, &run->captures)
		text_line(out, 0, STYLE_BOLD, "%s: %s, %s on %s", side_titles[side],
			  name_or_unknown(diff->catalog, capture->begin.target),
			  duration_text(capture->end_ns - capture->start_ns).text,
			  name_or_unknown(diff->catalog, capture->begin.host));
	text_loss_line(out, run);
	vec_each(phase, &diff->runs[side].analysis->phases.list)
		if (phase->unprobed_ns)
			text_line(out, 1, STYLE_WARNING, "%s was probed only %s of the time.",
				  catalog_string(diff->catalog, phase->name),
				  percent_text(phase_coverage(phase), 1).text);
	text_notes(out, run);
}

void text_diff(struct output *output, const struct diff *diff)
{
	struct text_writer out = { output->file, output->text };

	for (int side = 0; side < SIDES; side++)
		print_side(&out, diff, side);
	print_phases(&out, diff);
	print_functions(&out, diff);
	text_gap(&out);
	if (!diff->judged)
		text_line(&out, 0, STYLE_WARNING, "The two have no phases or samples in common.");
	else if (!isnan(diff->threshold))
		text_line(&out, 0, diff->failures ? STYLE_BAD : STYLE_GOOD,
			  "%s: %u of %u slowed by more than the noise and the threshold of %g%%.",
			  diff->failures ? "Failed" : "Passed", diff->failures, diff->judged,
			  diff->threshold * 100);
	else
		text_line(&out, 0, STYLE_DIM,
			  "Noise is the change that chance could explain, at 99%%.");
}
