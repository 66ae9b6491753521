#include "analysis/diff.h"

#include <math.h>

#include "analysis/noise.h"

/* Two runs of one program differ by this much for reasons that neither run can show. */
constexpr double LEAST_NOISE = 0.02;

const char *change_verdict_name(enum change_verdict verdict)
{
	static const char *const names[] = {
		[CHANGE_WITHIN_NOISE] = "same", [CHANGE_SLOWER] = "slower",
		[CHANGE_FASTER] = "faster",	[CHANGE_UNCERTAIN] = "uncertain",
		[CHANGE_ADDED] = "added",	[CHANGE_REMOVED] = "removed",
	};

	return names[verdict];
}

struct diff *diff_new(const struct catalog *catalog, double threshold)
{
	struct diff *diff = xcalloc(1, sizeof(*diff));

	diff->catalog = catalog;
	diff->threshold = threshold;
	for (int side = 0; side < SIDES; side++)
		diff->runs[side] =
			(struct diff_run){ analysis_new(catalog, (struct cycle_options){}),
					   TABLE(u32, struct drift) };
	call_tree_init(&diff->tree, catalog);
	return diff;
}

void diff_free(struct diff *diff)
{
	if (!diff)
		return;
	for (int side = 0; side < SIDES; side++) {
		analysis_free(diff->runs[side].analysis);
		table_free(&diff->runs[side].drift);
	}
	vec_free(&diff->phases);
	vec_free(&diff->functions);
	call_tree_free(&diff->tree);
	free(diff);
}

static void consume(void *self, const struct event *event)
{
	struct diff_run *run = self;

	analysis_consume(run->analysis, event);
	if (event->kind == EVENT_SUMMARY) {
		u32 name = nest_name(run->analysis->catalog, event->summary.nest);

		drift_add(table_put(&run->drift, &name), event->time_ns,
			  event->summary.count - event->summary.untimed, event->summary.sum_ns);
	}
}

struct sink diff_sink(struct diff *diff, int side)
{
	return (struct sink){ consume, &diff->runs[side] };
}

/* A phase that is also a cycle is measured once, as the phase. */
static void measure_spans(struct diff *diff, struct table *by_name, int side, u32 name,
			  const struct distribution *durations, u64 sum_ns)
{
	if (!durations->count)
		return;

	const struct drift *drift = table_find(&diff->runs[side].drift, &name);
	struct change *change = index_put(by_name, &diff->phases, &name);

	change->name = name;
	if (!change->sides[side].count)
		change->sides[side] = (struct measurement){
			.count = durations->count,
			.value = (double)sum_ns / durations->count,
			.variance = fmax(distribution_variance(durations) / durations->count,
					 drift ? drift_variance(*drift) : 0),
			.durations = durations,
			.sum_ns = sum_ns,
		};
}

/* `margin` is in the unit of the values. */
static void judge(struct change *change, double margin)
{
	const struct measurement *before = &change->sides[BEFORE], *after = &change->sides[AFTER];

	change->ratio = change->noise = NAN;
	if (!before->count || !after->count) {
		change->verdict = before->count ? CHANGE_REMOVED : CHANGE_ADDED;
		return;
	}
	change->ratio = after->value / before->value - 1;
	if (isnan(margin)) {
		change->verdict = CHANGE_UNCERTAIN;
		return;
	}
	change->noise = fmax(margin / before->value, LEAST_NOISE);
	if (fabs(change->ratio) > change->noise)
		change->verdict = change->ratio > 0 ? CHANGE_SLOWER : CHANGE_FASTER;
}

static void apply_threshold(struct diff *diff, struct change *change)
{
	if (!change->sides[BEFORE].count || !change->sides[AFTER].count)
		return;
	change->fails = change->ratio > diff->threshold && change->verdict != CHANGE_WITHIN_NOISE;
	diff->judged++;
	diff->failures += change->fails;
}

/* How much time the change adds or saves. */
static double weight_of(const struct change *change)
{
	const struct measurement *before = &change->sides[BEFORE], *after = &change->sides[AFTER];
	double difference = fabs(after->value - before->value);

	if (before->durations || after->durations)
		return difference * (after->count ?: before->count);
	return difference;
}

static int largest_first(const void *a, const void *b, void *catalog)
{
	const struct change *left = a, *right = b;
	int order =
		COMPARE(right->fails, left->fails) ?: COMPARE(weight_of(right), weight_of(left));

	return order
		       ?: strcmp(catalog_string(catalog, left->name),
				 catalog_string(catalog, right->name));
}

static void compare_phases(struct diff *diff)
{
	scoped(table_free) struct table by_name = INDEX(u32);

	for (int side = 0; side < SIDES; side++) {
		const struct analysis *analysis = diff->runs[side].analysis;

		vec_each(phase, &analysis->phases.list)
			measure_spans(diff, &by_name, side, phase->name, &phase->durations,
				      phase->totals.sum_ns);
		vec_each(series, &analysis->cycles.series)
			measure_spans(diff, &by_name, side, series->name, &series->durations,
				      series->sum_ns);
	}
	vec_each(change, &diff->phases) {
		const struct measurement *sides = change->sides;

		judge(change, welch_margin(sides[BEFORE].variance, sides[BEFORE].count,
					   sides[AFTER].variance, sides[AFTER].count));
		apply_threshold(diff, change);
	}
	vec_sort_with(&diff->phases, largest_first, diff->catalog);
}

/* 0 if the run was of a command, which does the same work however long that takes. */
static double watched_ns(const struct run *run)
{
	double sum_ns = 0;

	vec_each(capture, &run->captures) {
		if (capture->end.exit_status)
			return 0;
		sum_ns += capture->end_ns - capture->start_ns;
	}
	return sum_ns;
}

/* The number of samples that fall on something varies as a Poisson count does. */
static struct measurement measure_samples(u64 samples, double period)
{
	return (struct measurement){ samples, samples * period, samples * period * period };
}

static void measure_functions(struct diff *diff, struct table *by_name, int side)
{
	const struct profile *profile = &diff->runs[side].analysis->profile;
	scoped(call_tree_free) struct call_tree tree;

	call_tree_of_profile(&tree, profile);

	scoped_vec struct hot_functions functions = call_tree_functions(&tree);
	double period = (double)profile->period / MAX(tree.total, 1);

	if (side == BEFORE)
		period *= diff->scale;
	diff->sampled.sides[side] = measure_samples(tree.total, period);
	vec_each(function, &functions) {
		if (!function->self)
			continue;

		struct change *change = index_put(by_name, &diff->functions, &function->name);

		change->name = function->name;
		change->sides[side] = measure_samples(function->self, period);
	}
}

static void judge_samples(struct change *change)
{
	const struct measurement *sides = change->sides;
	double margin = NORMAL_99 * sqrt(sides[BEFORE].variance + sides[AFTER].variance);

	judge(change, margin);
	/*
	 * A function with a few samples in one run and none in the other may just have been missed.
	 */
	if (fabs(sides[AFTER].value - sides[BEFORE].value) <= margin)
		change->verdict = CHANGE_WITHIN_NOISE;
}

static double weigh_baseline(const struct measurement *all)
{
	if (!all[BEFORE].count || all[AFTER].value <= 0)
		return 1;
	return all[BEFORE].value / all[BEFORE].count / (all[AFTER].value / all[AFTER].count);
}

static void compare_samples(struct diff *diff)
{
	scoped(table_free) struct table by_name = INDEX(u32);
	double before_ns = watched_ns(&diff->runs[BEFORE].analysis->run);
	double after_ns = watched_ns(&diff->runs[AFTER].analysis->run);

	diff->scale = before_ns > 0 && after_ns > 0 ? after_ns / before_ns : 1;
	for (int side = 0; side < SIDES; side++) {
		measure_functions(diff, &by_name, side);
		vec_each(entry, &diff->runs[side].analysis->profile.entries)
			(side == BEFORE ? call_tree_add_baseline : call_tree_add)(
				&diff->tree, thread_process(diff->catalog, entry->thread)->name,
				entry->stack, entry->samples);
	}
	call_tree_finish(&diff->tree);
	diff->baseline_weight = weigh_baseline(diff->sampled.sides);
	vec_each(change, &diff->functions)
		judge_samples(change);
	vec_sort_with(&diff->functions, largest_first, diff->catalog);
	judge_samples(&diff->sampled);
	if (!diff->judged)
		apply_threshold(diff, &diff->sampled);
}

void diff_finish(struct diff *diff)
{
	for (int side = 0; side < SIDES; side++)
		analysis_finish(diff->runs[side].analysis);
	compare_phases(diff);
	compare_samples(diff);
}
