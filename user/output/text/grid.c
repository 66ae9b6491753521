#include "output/text/grid.h"

#include <stdarg.h>

#include "util/text.h"

constexpr int GUTTER = 2;
constexpr int COMFORTABLE_NAME_COLUMNS = 32;
constexpr int LEAST_NAME_COLUMNS = 10;
/* Even in a file, hundreds of workers need several blocks. */
constexpr int UNLIMITED_WRAP_COLUMNS = 160;
#define ELLIPSIS "…"

struct grid_cell {
	char *text;
	enum text_style style;
};

struct grid_column {
	struct grid_cell title;
	enum column_flags flags;
	size_t width; /* 0 if it is left out. */
};

void grid_column(struct grid *grid, const char *title, enum column_flags flags)
{
	vec_push(&grid->columns,
		 (struct grid_column){ { text_printable(title), STYLE_DIM }, flags });
}

void grid_cell(struct grid *grid, enum text_style style, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	scoped_free char *text = xvasprintf(format, arguments);
	va_end(arguments);

	vec_push(&grid->cells, (struct grid_cell){ text_printable(text), style });
}

void grid_end_row(struct grid *grid)
{
	while (grid->cells.count % grid->columns.count)
		grid_blank(grid);
}

static void measure(struct grid *grid)
{
	for (size_t i = 0; i < grid->cells.count; i++) {
		struct grid_column *column = &grid->columns.items[i % grid->columns.count];
		size_t width = text_columns(grid->cells.items[i].text);

		column->width = MAX(column->width, width);
	}
	vec_each(column, &grid->columns)
		if (column->width)
			column->width = MAX(column->width, text_columns(column->title.text));
}

static size_t footprint(const struct grid_column *column)
{
	return column->width ? column->width + GUTTER : 0;
}

static bool is_name(const struct grid_column *column)
{
	return (column->flags & COLUMN_NAME) == COLUMN_NAME;
}

/*
 * The width of the part that does not wrap, with names cut short. The indent is its first gutter.
 */
static size_t fixed_width(const struct grid *grid, size_t name_limit)
{
	size_t width = 0;

	vec_each(column, &grid->columns)
		if (!(column->flags & COLUMN_WRAPS))
			width += is_name(column) ? MIN(footprint(column), name_limit + GUTTER)
						 : footprint(column);
	return width;
}

static void fit(struct grid *grid, size_t limit)
{
	size_t name_limit = limit;

	for (struct grid_column *column = vec_last(&grid->columns); column > grid->columns.items;
	     column--)
		if (column->flags & COLUMN_OPTIONAL &&
		    fixed_width(grid, COMFORTABLE_NAME_COLUMNS) > limit)
			column->width = 0;
	while (name_limit > LEAST_NAME_COLUMNS && fixed_width(grid, name_limit) > limit)
		name_limit--;
	vec_each(column, &grid->columns)
		if (is_name(column))
			column->width = MIN(column->width, name_limit);
}

/* `pending` is the spaces owed so far, which are not printed at the end of a line. */
static void print_cell(struct text_writer *out, const struct grid_column *column,
		       const struct grid_cell *cell, size_t *pending)
{
	size_t columns = text_columns(cell->text);
	bool left = column->flags & COLUMN_LEFT;
	scoped_free char *shortened = nullptr;

	if (columns > column->width) {
		shortened = xasprintf("%.*s" ELLIPSIS,
				      (int)text_fitting_size(cell->text, column->width - 1),
				      cell->text);
		columns = text_columns(shortened);
	}

	const char *text = shortened ?: cell->text;

	*pending += GUTTER + (left ? 0 : column->width - columns);
	if (*text) {
		fprintf(out->file, "%*s", (int)*pending, "");
		text_put(out, cell->style, text, strlen(text));
		*pending = 0;
	}
	*pending += left ? column->width - columns : 0;
}

/* Prints the first column and those from `first` to `end`: their titles if `row` is nullptr. */
static void print_row(const struct grid *grid, struct text_writer *out, const struct grid_cell *row,
		      size_t first, size_t end)
{
	bool has_text = false;
	size_t pending = 0;

	for (size_t i = first; i < end; i++)
		has_text |= *(row ? row[i].text : grid->columns.items[i].title.text);
	if (!has_text && (first > 1 || !row))
		return;
	for (size_t i = 0; i < end; i = i ? i + 1 : first) {
		const struct grid_column *column = &grid->columns.items[i];

		if (column->width)
			print_cell(out, column, row ? &row[i] : &column->title, &pending);
	}
	putc('\n', out->file);
}

static size_t block_end(const struct grid *grid, size_t first, size_t limit)
{
	const struct grid_column *columns = grid->columns.items;
	size_t width = footprint(&columns[0]), end = first, leader = 0;

	for (; end < grid->columns.count; end++) {
		width += footprint(&columns[end]);
		if (end > first && columns[end].flags & COLUMN_LEADS)
			leader = end;
		if (end > first && width > limit && columns[end].flags & COLUMN_WRAPS)
			return leader ?: end;
	}
	return end;
}

static void print_blocks(const struct grid *grid, struct text_writer *out)
{
	size_t first = 1;

	do {
		size_t end = block_end(grid, first, out->options.width ?: UNLIMITED_WRAP_COLUMNS);

		if (first > 1)
			text_gap(out);
		print_row(grid, out, nullptr, first, end);
		for (size_t i = 0; i < grid->cells.count; i += grid->columns.count)
			print_row(grid, out, &grid->cells.items[i], first, end);
		first = end;
	} while (first < grid->columns.count);
}

void grid_print(struct grid *grid, struct text_writer *out)
{
	grid_end_row(grid);
	measure(grid);
	if (out->options.width)
		fit(grid, out->options.width);
	if (grid->cells.count)
		print_blocks(grid, out);
	vec_each(cell, &grid->cells)
		free(cell->text);
	vec_each(column, &grid->columns)
		free(column->title.text);
	vec_free(&grid->cells);
	vec_free(&grid->columns);
}
