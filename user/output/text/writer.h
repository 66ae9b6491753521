/* Lines that fit the terminal. Whatever they are given stays plain text. */
#pragma once

#include "output/format.h"
#include "output/units.h"

enum text_style {
	STYLE_PLAIN,
	STYLE_BOLD,
	STYLE_DIM,
	STYLE_ACCENT,
	STYLE_WARNING,
	STYLE_BAD,
	STYLE_GOOD,
};

struct text_writer {
	FILE *file;
	struct text_options options;
	bool begun; /* Something has been printed. */
};

constexpr int TEXT_INDENT = 2;

/* A blank line, unless nothing has been printed. */
void text_gap(struct text_writer *out);
/* A gap and a bold line. */
void text_heading(struct text_writer *out, const char *format, ...) PRINTF_LIKE(2);
/* A line, indented by so many levels, that wraps at spaces. */
void text_line(struct text_writer *out, u32 level, enum text_style style, const char *format, ...)
	PRINTF_LIKE(4);

/* These take text that is printable already. */
void text_put(struct text_writer *out, enum text_style style, const char *printable, size_t size);
size_t text_columns(const char *printable);
/* The size of the longest beginning that takes at most so many columns. */
size_t text_fitting_size(const char *printable, size_t columns);
