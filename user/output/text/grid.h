/*
 * An aligned table that fits the terminal. Add its columns, then its cells row by row, then print
 * it. All zeroes is an empty table. A column whose cells are all empty is left out.
 */
#pragma once

#include "output/text/writer.h"

/* What gives way in a narrow terminal, in this order. Figures are never cut. */
enum column_flags {
	COLUMN_LEFT = 1,
	COLUMN_NAME = COLUMN_LEFT | 2, /* Is shortened. */
	COLUMN_OPTIONAL = 4,	       /* Is left out, from the right. */
	COLUMN_WRAPS = 8,  /* Goes into a further block, beside the first column again. */
	COLUMN_LEADS = 16, /* With those after it, goes into a further block unless all fit. */
	COLUMN_BAR = COLUMN_LEFT | COLUMN_OPTIONAL,
};

struct grid {
	VEC(struct grid_column) columns;
	VEC(struct grid_cell) cells;
};

void grid_column(struct grid *grid, const char *title, enum column_flags flags);
void grid_cell(struct grid *grid, enum text_style style, const char *format, ...) PRINTF_LIKE(3);
/* Fills the rest of a row that has been begun with empty cells. */
void grid_end_row(struct grid *grid);
/* Prints it, indented by one level, and leaves it empty. */
void grid_print(struct grid *grid, struct text_writer *out);

/* A plain cell, from units.h. */
static inline void grid_figure(struct grid *grid, struct short_text figure)
{
	grid_cell(grid, STYLE_PLAIN, "%s", figure.text);
}

static inline void grid_blank(struct grid *grid)
{
	grid_figure(grid, (struct short_text){});
}
