/* How far a mean could be from that of another run of the same program, by chance alone. */
#pragma once

#include "util/base.h"

/*
 * How a phase's mean wanders over a run. Spans that follow each other are alike, so with millions
 * of them this says more than their own variance does. All zeroes is an empty one.
 */
struct drift {
	u64 window; /* The open one's number. */
	double open_count, open_ns;
	u64 windows;
	double count, ns, count_squares, products, ns_squares; /* Over the closed windows. */
};

void drift_add(struct drift *drift, u64 time_ns, u64 count, u64 sum_ns);
/* The variance of the whole run's mean. 0 if the run is too short to tell. */
double drift_variance(struct drift drift);

/* The half-width of the 99% interval of the difference of two means, by Welch's test. */
double welch_margin(double variance_a, u64 count_a, double variance_b, u64 count_b);

constexpr double NORMAL_99 = 2.576;
