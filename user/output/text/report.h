/*
 * The text report, as sections that print nothing when they have nothing to say. To add one, list
 * it in text_report.c.
 */
#pragma once

#include "output/text/grid.h"

void text_captures(struct text_writer *out, const struct analysis *analysis);
void text_findings(struct text_writer *out, const struct analysis *analysis);
void text_phase_tree(struct text_writer *out, const struct analysis *analysis);
void text_phase_details(struct text_writer *out, const struct analysis *analysis);
void text_jvms(struct text_writer *out, const struct analysis *analysis);
void text_cycles(struct text_writer *out, const struct analysis *analysis);
void text_owners(struct text_writer *out, const struct analysis *analysis);
void text_top_functions(struct text_writer *out, const struct analysis *analysis);
void text_call_trees(struct text_writer *out, const struct analysis *analysis);
void text_java(struct text_writer *out, const struct analysis *analysis);
void text_quality(struct text_writer *out, const struct analysis *analysis);

/* What is printed as it happens. */
void text_cycle(struct text_writer *out, const struct analysis *analysis,
		const struct cycle *cycle);
void text_slow_call(struct text_writer *out, const struct analysis *analysis,
		    const struct slow_call *slow);

/* Pieces for any section. The caller frees the labels. */
void text_loss_line(struct text_writer *out, const struct run *run);
void text_notes(struct text_writer *out, const struct run *run);
/* A gap and a histogram, if it has a shape to show. */
void text_histogram(struct text_writer *out, const struct distribution *durations);
/* The columns that split a worker's time. They show only where it has been measured. */
void text_split_columns(struct grid *grid, const struct run *run);
void text_split_cells(struct grid *grid, const struct run *run, const struct time_split *split);
/* One frame a line, the leaf first, and why the stack ends if it is not complete. */
void text_stack(struct text_writer *out, const struct catalog *catalog, u32 stack, u64 end);
/* "pigz (tid 812)" */
char *thread_label(const struct catalog *catalog, u32 thread);
/* "pigz (pid 812)" */
char *process_label(const struct catalog *catalog, u32 process);
/* "container 3f2a9c01b7de", else "cgroup /system.slice/x", with "HOST: " before it if asked. */
char *group_label(const struct catalog *catalog, u32 process, bool with_host);
/* "worker 3", else as for its thread. */
char *worker_label(const struct catalog *catalog, struct worker worker);
/* "deflate.c:1302", else "libz.so.1", else "". */
char *frame_place(const struct catalog *catalog, u32 frame);
