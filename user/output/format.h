/*
 * The formats of a report. A format is a sink of events (`consume`), a writer of the finished
 * analysis (`analysed`), or both. To add one, define its struct format and list it in formats.c.
 */
#pragma once

#include "analysis/analysis.h"
#include "util/error.h"

/* How text looks. Other formats hold everything, whatever these say. */
struct text_options {
	u32 width, height; /* Of the terminal. 0 for no limit. */
	bool colour;
	u32 detail;	 /* As in CYCLE_ROW. */
	bool has_detail; /* The level was asked for. Else a runtime's cycles are only summed up. */
	u32 top;	 /* The length of lists. */
	bool each_cycle; /* Print every cycle as it ends. */
	u64 interval_ns; /* Print the figures of each such stretch of time. 0 for never. */
};

struct output {
	FILE *file; /* It may be a pipe. The caller checks it for errors, and closes it. */
	const struct catalog *catalog;
	struct analysis *analysis; /* nullptr unless the format is `analysed`. */
	struct text_options text;
	void *state; /* The format's own. */
};

struct diff;

struct format {
	const char *name;
	const char *extensions[3]; /* Of the files that choose it, such as ".json". */
	bool binary;		   /* Not for a terminal. */
	bool timeline;		   /* It shows every span, so the capture has to send them. */
	bool analysed;
	bool every_cycle; /* It reads analysis->cycles.all. */

	/* All but `finish` are optional. `begin` comes just before the first event. */
	void (*begin)(struct output *output);
	/* Sees each event that passed the filters, after the analysis has. */
	void (*consume)(struct output *output, const struct event *event);
	/* Hands the file what it has held back, for someone who is watching. */
	void (*flush)(struct output *output);
	/* The analysis is finished by now. */
	void (*finish)(struct output *output);
	/* Frees `state`. It follows every `begin`, even if `finish` did not. */
	void (*release)(struct output *output);

	/* Writes a comparison of two runs instead, with none of the above. */
	void (*diff)(struct output *output, const struct diff *diff);
};

/* These two run the analysis too, if the output has one. */
void format_consume(const struct format *format, struct output *output, const struct event *event);
void format_finish(const struct format *format, struct output *output);

/* nullptr, with an error that lists the formats, if there is none of that name. */
const struct format *format_named(const char *name, struct error *err);
/* By the file's extension, else text. The path may be nullptr. */
const struct format *format_for_path(const char *path);
/* "text, json, ...". The caller frees it. */
char *format_names(bool for_diff);

extern const struct format text_format, json_format, folded_format, html_format, pprof_format,
	jfr_format, perfetto_format, csv_format, json_lines_format;
