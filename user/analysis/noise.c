#include "analysis/noise.h"

#include <math.h>

#include "util/clock.h"

constexpr u64 WINDOW_NS = 500 * NS_PER_MS;
constexpr int LEAST_WINDOWS = 4;

static void close_window(struct drift *drift)
{
	drift->windows += drift->open_count > 0;
	drift->count += drift->open_count;
	drift->ns += drift->open_ns;
	drift->count_squares += drift->open_count * drift->open_count;
	drift->products += drift->open_count * drift->open_ns;
	drift->ns_squares += drift->open_ns * drift->open_ns;
	drift->open_count = drift->open_ns = 0;
}

void drift_add(struct drift *drift, u64 time_ns, u64 count, u64 sum_ns)
{
	if (time_ns / WINDOW_NS > drift->window) {
		close_window(drift);
		drift->window = time_ns / WINDOW_NS;
	}
	drift->open_count += count;
	drift->open_ns += sum_ns;
}

double drift_variance(struct drift drift)
{
	close_window(&drift);
	if (drift.windows < LEAST_WINDOWS)
		return 0;

	double mean = drift.ns / drift.count;
	double residual_squares =
		drift.ns_squares - 2 * mean * drift.products + mean * mean * drift.count_squares;

	return fmax(residual_squares, 0) / (drift.count * drift.count) * drift.windows /
	       (drift.windows - 1);
}

/* Student's t, two-sided at 99%: exact for few degrees of freedom, and within 1% for more. */
static double student_99(double degrees)
{
	static const double exact[] = { 63.657, 9.925, 5.841, 4.604, 4.032, 3.707, 3.499, 3.355 };
	const double z = NORMAL_99;
	size_t whole = fmin(fmax(degrees, 1), ARRAY_SIZE(exact) + 1);

	if (whole <= ARRAY_SIZE(exact))
		return exact[whole - 1];
	/* The first terms of Fisher's expansion. */
	return z + (pow(z, 3) + z) / (4 * degrees) +
	       (5 * pow(z, 5) + 16 * pow(z, 3) + 3 * z) / (96 * degrees * degrees);
}

double welch_margin(double variance_a, u64 count_a, double variance_b, u64 count_b)
{
	double variance = variance_a + variance_b;

	if (count_a < 2 || count_b < 2)
		return NAN;
	if (variance <= 0)
		return 0;

	double degrees =
		variance * variance /
		(variance_a * variance_a / (count_a - 1) + variance_b * variance_b / (count_b - 1));

	return student_99(round(degrees)) * sqrt(variance);
}
