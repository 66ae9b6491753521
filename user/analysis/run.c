#include "analysis/run.h"

#include "analysis/split.h"
#include "events/sample_event.h"

static const struct {
	const char *name, *explanation;
} stack_ends[STACK_END_OTHER + 1] = {
	[STACK_COMPLETE] = { "complete", "reached the thread's entry point" },
	[STACK_TOO_DEEP] = { "too-deep", "had more frames than a sample holds" },
	[STACK_NO_MAPPING] = { "no-mapping", "led to an address in no known code" },
	[STACK_NO_RULE] = { "no-rule", "led to code without usable unwind information" },
	[STACK_UNREADABLE] = { "unreadable", "led to stack memory that could not be read" },
	[STACK_BAD_FRAME] = { "bad-frame", "led to an impossible frame" },
	[STACK_IN_TRANSIT] = { "in-transit", "fell while code or frames were being replaced" },
	[STACK_NOT_TAKEN] = { "not-taken", "was skipped, as its thread switched too often" },
	[STACK_END_OTHER] = { "other", "ended for a reason that this version does not know" },
};

const char *stack_end_name(u64 end)
{
	return stack_ends[MIN(end, STACK_END_OTHER)].name;
}

const char *stack_end_explanation(u64 end)
{
	return stack_ends[MIN(end, STACK_END_OTHER)].explanation;
}

void run_init(struct run *run, const struct catalog *catalog)
{
	*run = (struct run){ .catalog = catalog, .by_note = INDEX(u64), .period_is_time = true };
}

static void name_counters(struct run *run, const char *names)
{
	scoped_free char *copy = xstrdup(names);

	for (char *rest = copy; rest && *rest && run->counters.count < SPLIT_MAX_COUNTERS;)
		vec_push(&run->counters, xstrdup(strsep(&rest, ",")));
}

/* "" for a capture without samples. */
static const char *sampled_name(const struct catalog *catalog,
				const struct event_capture_begin *begin)
{
	if (begin->scheduling & SCHEDULING_PROFILES)
		return begin->sample_event ? "wall-clock time" : "time off the CPU";
	if (sample_event_is_clock(catalog_string(catalog, begin->sample_event)))
		return "CPU time";
	return catalog_string(catalog, begin->sample_event);
}

bool samples_agree(const struct catalog *catalog, const struct event_capture_begin *a,
		   const struct event_capture_begin *b, struct error *err)
{
	const char *left = sampled_name(catalog, a), *right = sampled_name(catalog, b);

	if (!*left || !*right || text_equal(left, right))
		return true;
	error_set(err, 0, "samples of %s do not go with samples of %s", left, right);
	return error_advise(err, "record each with the same -e, --wall or --off-cpu");
}

const char *run_period_title(const struct run *run)
{
	if (!run->period_is_time)
		return "Events";
	return run->profiles_waits ? "Time" : "CPU time";
}

const char *run_period_key(const struct run *run)
{
	if (!run->period_is_time)
		return "events";
	return run->profiles_waits ? "time_ns" : "cpu_ns";
}

static void begin_capture(struct run *run, const struct event *event)
{
	if (!run->captures.count || event->time_ns < run->start_ns)
		run->start_ns = event->time_ns;
	run->sample_event = run->sample_event ?: event->capture_begin.sample_event;
	run->profiles_waits |= event->capture_begin.scheduling & SCHEDULING_PROFILES;
	if (!run->counters.count)
		name_counters(run, catalog_string(run->catalog, event->capture_begin.counters));
	run->period_is_time =
		!run->sample_event ||
		sample_event_is_clock(catalog_string(run->catalog, run->sample_event));
	vec_push(&run->captures,
		 (struct run_capture){ .begin = event->capture_begin, .start_ns = event->time_ns });
}

static void extend_capture(struct run_capture *capture, const struct event *event)
{
	if (capture->ended)
		return;
	capture->end_ns = MAX(capture->end_ns, event->time_ns);
	if (event->kind == EVENT_CAPTURE_END) {
		capture->end = event->capture_end;
		capture->end_ns = MAX(capture->start_ns, event->time_ns);
		capture->ended = true;
	}
}

void run_consume(struct run *run, const struct event *event)
{
	if (event->kind == EVENT_SAMPLE) {
		run->samples++;
		run->stack_ends[MIN(event->sample.end, STACK_END_OTHER)]++;
		run->samples_approximate += !!(event->sample.flags & SAMPLE_APPROXIMATE);
	} else if (event->kind == EVENT_WAIT) {
		run->samples += event->wait.samples;
		run->stack_ends[MIN(event->wait.end, STACK_END_OTHER)] += event->wait.samples;
	} else if (event->kind == EVENT_LOSS) {
		run->samples_lost += event->loss.samples;
		run->events_lost += event->loss.events;
	} else if (event->kind == EVENT_NOTE) {
		*index_put(&run->by_note, &run->notes, &event->note.text) = event->note.text;
	} else if (event->kind == EVENT_CAPTURE_BEGIN) {
		begin_capture(run, event);
	}
	if (run->captures.count)
		extend_capture(vec_last(&run->captures), event);
}

u64 run_start_wall_ns(const struct run *run)
{
	vec_each(capture, &run->captures)
		if (capture->start_ns == run->start_ns)
			return capture->begin.wall_ns;
	return 0;
}

u64 run_end_ns(const struct run *run)
{
	u64 end_ns = run->start_ns;

	vec_each(capture, &run->captures)
		end_ns = MAX(end_ns, capture->end_ns);
	return end_ns;
}

void run_free(struct run *run)
{
	vec_free(&run->captures);
	vec_each(name, &run->counters)
		free(*name);
	vec_free(&run->counters);
	vec_free(&run->notes);
	table_free(&run->by_note);
}
