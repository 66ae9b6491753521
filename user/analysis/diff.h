/* Compares two runs, which must share a catalog. docs/reports.md explains how noise is judged. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/call_tree.h"
#include "events/stream.h"

enum {
	BEFORE,
	AFTER,
	SIDES
};

enum change_verdict {
	CHANGE_WITHIN_NOISE,
	CHANGE_SLOWER,
	CHANGE_FASTER,
	CHANGE_UNCERTAIN, /* There are too few spans to know the noise. */
	CHANGE_ADDED,
	CHANGE_REMOVED,
};

struct measurement {
	u64 count;	 /* Of timed spans, or of samples. */
	double value;	 /* A phase's mean time, or the period of a function's own samples. */
	double variance; /* Of `value`. */
	const struct distribution *durations; /* Of a phase that ran. */
	u64 sum_ns;			      /* Likewise. */
};

struct change {
	u32 name; /* A string. */
	struct measurement sides[SIDES];
	double ratio, noise; /* Both as shares of the earlier value. NAN where they are unknown. */
	enum change_verdict verdict;
	bool fails; /* It passes the threshold. */
};

struct diff_run {
	struct analysis *analysis;
	struct table drift; /* By the name of a phase. */
};

struct diff {
	const struct catalog *catalog;
	struct diff_run runs[SIDES];
	double threshold; /* A share. NAN for none. */
	/*
	 * What earlier samples are multiplied by, where the two only watched for different times.
	 */
	double scale;
	double baseline_weight; /* An earlier sample, in later ones: it allows for the rates too. */
	VEC(struct change) phases;    /* With cycles. The largest change in time first. */
	VEC(struct change) functions; /* Likewise. */
	struct change sampled;	      /* All samples together. */
	struct call_tree tree;	      /* The later run, with the earlier as its baseline. */
	u32 judged, failures;	      /* Against the threshold. */
};

struct diff *diff_new(const struct catalog *catalog, double threshold);
struct sink diff_sink(struct diff *diff, int side);
void diff_finish(struct diff *diff);
void diff_free(struct diff *diff); /* Accepts nullptr. */

/* "slower", "same", ... */
const char *change_verdict_name(enum change_verdict verdict);
