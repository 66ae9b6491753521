/* Figures as people read them. Use the result within the expression: `duration_text(ns).text`. */
#pragma once

#include "util/base.h"

struct short_text {
	char text[80];
};

struct time_unit {
	const char *name;
	u64 ns;
};

/* The largest unit that leaves a digit before the point. */
struct time_unit time_unit_for(double ns);

/* Three digits and a unit: "812 ns", "4.21 ms", "10.0 s". */
struct short_text duration_text(double ns);
/* A moment in a run: "12.345 s". */
struct short_text offset_text(u64 ns);
/* "1,234,567" */
struct short_text count_text(u64 count);
/* "1,234.5" */
struct short_text mean_count_text(double mean);
/* "1 sample", "1,200 samples" */
struct short_text counted(u64 count, const char *noun);
/* "12.3%". It is never "0.0%" for a part, nor "100%" for less than the whole. */
struct short_text percent_text(double part, double whole);
/* A bar of up to BAR_COLUMNS. */
struct short_text bar_text(double part, double whole);
/* A register: decimal if it is small or slightly negative, else hexadecimal. */
struct short_text register_text(u64 value);

constexpr int BAR_COLUMNS = 24;
