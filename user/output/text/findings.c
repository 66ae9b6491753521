/* The findings of --explain, and where each worker's time went. */
#include "output/finding_words.h"
#include "output/text/report.h"

void text_findings(struct text_writer *out, const struct analysis *analysis)
{
	const struct findings *findings = &analysis->explanation.findings;
	struct sentences remarks = {};
	u32 rank = 0;

	if (!analysis->explanation.was_asked)
		return;
	text_heading(out, "Findings");
	vec_each(finding, &findings->certain) {
		scoped_free char *sentence = finding_sentence(analysis->catalog, finding);

		text_line(out, 1, STYLE_BOLD, "%u. %s", ++rank, sentence);
		if (finding->subject->kind == SUBJECT_SAFEPOINTS && finding->stack)
			text_stack(out, analysis->catalog, finding->stack, STACK_COMPLETE);
	}
	finding_remarks(analysis, &remarks);
	vec_each(remark, &remarks)
		text_line(out, 1, STYLE_PLAIN, "%s", *remark);
	sentences_free(&remarks);
}

static const char *const wait_titles[WAIT_KINDS] = {
	[WAIT_RUNQUEUE] = "For a CPU", [WAIT_THROTTLED] = "Throttled",
	[WAIT_LOCK] = "Lock",	       [WAIT_IO] = "I/O",
	[WAIT_SLEEP] = "Sleep",	       [WAIT_FAULT] = "Page fault",
	[WAIT_OTHER] = "Other wait",
};

void text_split_columns(struct grid *grid, const struct run *run)
{
	grid_column(grid, "Running", COLUMN_WRAPS);
	for (int kind = 0; kind < WAIT_KINDS; kind++)
		grid_column(grid, wait_titles[kind], COLUMN_WRAPS);
	grid_column(grid, "Faults", COLUMN_WRAPS);
	grid_column(grid, "Switches", COLUMN_WRAPS);
	grid_column(grid, "Migrations", COLUMN_WRAPS);
	vec_each(name, &run->counters)
		grid_column(grid, *name, COLUMN_WRAPS);
}

/* A column in which every cell is blank is left out. */
void text_split_cells(struct grid *grid, const struct run *run, const struct time_split *split)
{
	const u64 counts[] = { split->faults, split->switches, split->migrations };
	bool known = split->duration_ns;

	grid_cell(grid, STYLE_PLAIN, "%s",
		  known ? duration_text(split_running_ns(split)).text : "");
	for (int kind = 0; kind < WAIT_KINDS; kind++)
		grid_cell(grid, STYLE_PLAIN, "%s",
			  split->waited_ns[kind] ? duration_text(split->waited_ns[kind]).text : "");
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
		grid_cell(grid, STYLE_DIM, "%s", counts[i] ? count_text(counts[i]).text : "");
	for (size_t i = 0; i < run->counters.count; i++)
		grid_cell(grid, STYLE_PLAIN, "%s",
			  known ? count_text(split->counters[i]).text : "");
}
