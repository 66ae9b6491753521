/* The first and last sections: what was traced, and what was missed. */
#include "output/text/report.h"
#include "util/clock.h"

constexpr int LOSERS_SHOWN = 5;

static void print_capture(struct text_writer *out, const struct catalog *catalog,
			  const struct run_capture *capture)
{
	const struct event_capture_begin *begin = &capture->begin;
	time_t seconds = begin->wall_ns / NS_PER_S;
	struct short_text date = {}, status = {};

	strftime(date.text, sizeof(date.text), "%F %T UTC", gmtime_r(&seconds, &(struct tm){}));
	if (capture->end.exit_status)
		snprintf(status.text, sizeof(status.text), ", exit status %llu",
			 present_value(capture->end.exit_status));
	text_heading(out, "%s", name_or_unknown(catalog, begin->target));
	text_line(out, 1, STYLE_DIM, "%s from %s on %s (%s, Linux %s)%s",
		  duration_text(capture->end_ns - capture->start_ns).text, date.text,
		  name_or_unknown(catalog, begin->host), counted(begin->cpus, "CPU").text,
		  name_or_unknown(catalog, begin->kernel), status.text);
}

void text_captures(struct text_writer *out, const struct analysis *analysis)
{
	vec_each(capture, &analysis->run.captures)
		print_capture(out, analysis->catalog, capture);
}

static void print_stack_quality(struct text_writer *out, const struct run *run)
{
	u64 complete = run->stack_ends[STACK_COMPLETE];

	if (!run->samples) {
		if (run->sample_event && run->period_is_time)
			text_line(
				out, 1, STYLE_WARNING,
				"No samples: the target was idle, or too brief for the rate (-F).");
		else if (run->sample_event)
			text_line(out, 1, STYLE_WARNING, "No samples: the target had too few %s.",
				  catalog_string(run->catalog, run->sample_event));
		return;
	}
	text_line(out, 1, STYLE_PLAIN, "%s, %s with complete stacks.",
		  counted(run->samples, "sample").text, percent_text(complete, run->samples).text);
	for (u64 end = STACK_COMPLETE + 1; end <= STACK_END_OTHER; end++)
		if (run->stack_ends[end])
			text_line(out, 2, STYLE_WARNING, "%s %s.",
				  counted(run->stack_ends[end], "stack").text,
				  stack_end_explanation(end));
	if (run->samples_approximate)
		text_line(out, 2, STYLE_PLAIN, "%s began below the interrupted frame.",
			  counted(run->samples_approximate, "stack").text);
}

static int most_lost_first(const void *a, const void *b)
{
	const struct profile_owner *left = *(struct profile_owner *const *)a;
	const struct profile_owner *right = *(struct profile_owner *const *)b;
	u64 left_lost = left->samples_lost + left->events_lost;

	return COMPARE(right->samples_lost + right->events_lost, left_lost) ?: COMPARE(left, right);
}

static void print_losses(struct text_writer *out, const struct analysis *analysis)
{
	const struct run *run = &analysis->run;
	scoped_vec VEC(const struct profile_owner *) losers = {};

	if (!run->samples_lost && !run->events_lost) {
		text_line(out, 1, STYLE_PLAIN, "No samples or events were dropped.");
		return;
	}
	text_line(out, 1, STYLE_BAD,
		  "Lost %s (%s) and %s:", counted(run->samples_lost, "sample").text,
		  percent_text(run->samples_lost, run->samples + run->samples_lost).text,
		  counted(run->events_lost, "other event").text);
	vec_each(owner, &analysis->profile.owners)
		if (owner->outline.depth == OWNER_THREAD &&
		    (owner->samples_lost || owner->events_lost))
			vec_push(&losers, owner);
	vec_sort(&losers, most_lost_first);
	for (size_t i = 0; i < MIN(losers.count, LOSERS_SHOWN); i++) {
		scoped_free char *label = thread_label(analysis->catalog, losers.items[i]->thread);

		text_line(out, 2, STYLE_PLAIN, "%s and %s on %s",
			  counted(losers.items[i]->samples_lost, "sample").text,
			  counted(losers.items[i]->events_lost, "event").text, label);
	}
	if (losers.count > LOSERS_SHOWN)
		text_line(out, 2, STYLE_PLAIN, "the rest on %s",
			  counted(losers.count - LOSERS_SHOWN, "more thread").text);
}

static void print_probe_cost(struct text_writer *out, const struct phases *phases)
{
	struct spread costs = {};
	double added_ns = 0;

	vec_each(phase, &phases->list) {
		if (!phase->probe_cost_ns || !phase->totals.count)
			continue;
		spread_add(&costs, phase->probe_cost_ns);
		added_ns += (double)phase->probe_cost_ns * phase->totals.count;
	}
	if (costs.count)
		text_line(out, 1, STYLE_PLAIN,
			  "Probes cost the target %s%s a span, about %s in all.",
			  spread_diff(&costs) ? "up to " : "", duration_text(costs.max).text,
			  duration_text(added_ns).text);
}

void text_loss_line(struct text_writer *out, const struct run *run)
{
	if (run->samples_lost || run->events_lost)
		text_line(out, 1, STYLE_BAD, "Lost %s and %s.",
			  counted(run->samples_lost, "sample").text,
			  counted(run->events_lost, "other event").text);
}

void text_notes(struct text_writer *out, const struct run *run)
{
	vec_each(note, &run->notes)
		text_line(out, 1, STYLE_WARNING, "Note: %s", catalog_string(run->catalog, *note));
}

void text_quality(struct text_writer *out, const struct analysis *analysis)
{
	const struct cycles *cycles = &analysis->cycles;

	text_heading(out, "Data quality");
	print_stack_quality(out, &analysis->run);
	print_losses(out, analysis);
	print_probe_cost(out, &analysis->phases);
	if (cycles->unfinished)
		text_line(out, 1, STYLE_WARNING, "No table for %s that never ended.",
			  counted(cycles->unfinished, "cycle").text);
	if (cycles->oversized)
		text_line(
			out, 1, STYLE_WARNING,
			"No rows for the workers' phases in %s with too many of both; try --only-phase.",
			counted(cycles->oversized, "cycle").text);
	if (cycles->late_spans)
		text_line(
			out, 1, STYLE_WARNING,
			"Cycle tables lack %s that ended long after the cycle, or whose cycle was lost.",
			counted(cycles->late_spans, "span").text);
	text_notes(out, &analysis->run);
}
