#include "analysis/explain/slow_tail.h"

#include "analysis/phases.h"
#include "util/clock.h"
#include "util/saturating.h"

/* Without a threshold from the user, a call is slow at this many times the median. */
constexpr int SLOW_FACTOR = 2;
/* A cause has a part in a slow call if it took this much of the extra time. */
constexpr int LEAST_SHARE = 4;
/* Summaries come twice a second. */
constexpr u64 SUMMARY_DELAY_NS = NS_PER_S;

struct timed_call {
	struct subject *subject;
	struct window window;
	u64 worker_id, items, faults;
};

struct usual_call {
	struct time_split split;
	u64 items;
	u64 threshold_ns; /* The shortest call that passed the user's own. */
};

void slow_tail_init(struct slow_tail *tail, struct subjects *subjects,
		    const struct history *history)
{
	*tail = (struct slow_tail){ subjects, history, TABLE(struct subject *, struct usual_call) };
}

void slow_tail_free(struct slow_tail *tail)
{
	table_free(&tail->usual);
	vec_free(&tail->calls);
}

static struct subject *subject_of(struct slow_tail *tail, u32 nest)
{
	const struct catalog *catalog = tail->history->catalog;
	const struct def_phase *phase = catalog_phase(catalog, catalog_nest(catalog, nest)->phase);
	struct subject *subject = subjects_get(tail->subjects, SUBJECT_CALLS,
					       catalog_string(catalog, phase->name), nullptr);

	subject->nest = subject->nest ?: nest;
	subject->items_name =
		phase->items_name ? catalog_string(catalog, phase->items_name) : nullptr;
	return subject;
}

static struct usual_call *usual_of(struct slow_tail *tail, const struct subject *subject)
{
	return table_put(&tail->usual, &subject);
}

/* What a call of the median length spends on a cause. */
static u64 usual_ns(const struct time_split *split, enum cause cause, u64 median_ns)
{
	u64 part_ns = cause == CAUSE_WORK ? split_running_ns(split) : split->waited_ns[cause];

	return split->duration_ns ? (u64)((double)part_ns / split->duration_ns * median_ns) : 0;
}

static void judge(struct slow_tail *tail, const struct timed_call *call, u64 median_ns)
{
	struct subject *subject = call->subject;
	const struct usual_call *usual = usual_of(tail, subject);
	u64 duration_ns = call->window.end_ns - call->window.start_ns;

	/* A phase with no split moves between threads, so a thread's history says nothing of it. */
	if (duration_ns <= median_ns ||
	    duration_ns < (usual->threshold_ns ?: SLOW_FACTOR * median_ns) ||
	    !usual->split.duration_ns || !history_covers(tail->history, call->window))
		return;

	struct breakdown parts = history_breakdown(tail->history, call->window);
	struct blame blame = { .window = call->window,
			       .worker_id = call->worker_id,
			       .phase = subject->name,
			       .delay_ns = duration_ns - median_ns };

	for (blame.cause = 0; blame.cause < CAUSE_LATE_START; blame.cause++) {
		enum cause kind = cause_is_cpu_wait(blame.cause) ? CAUSE_RUNQUEUE : blame.cause;
		u64 own_ns = parts.ns[blame.cause];

		blame.excess_ns = saturating_sub(own_ns, usual_ns(&usual->split, kind, median_ns));
		if (blame.excess_ns <= blame.delay_ns / LEAST_SHARE)
			continue;

		struct inquiry *inquiry = subject_blame(subject, tail->history, &blame);

		inquiry->items.own += call->items;
		inquiry->items.usual += usual->items / subject->population;
		inquiry->faults.own += call->faults;
		inquiry->faults.usual += usual->split.faults / subject->population;
	}
}

static void judge_until(struct slow_tail *tail, u64 time_ns)
{
	struct table medians = TABLE(struct subject *, u64);
	size_t kept = 0;

	vec_each(call, &tail->calls) {
		u64 *median_ns = table_put(&medians, &call->subject);

		*median_ns = *median_ns ?: distribution_percentile(&call->subject->durations, 50);
		if (call->window.end_ns > time_ns)
			tail->calls.items[kept++] = *call;
		else if (*median_ns)
			judge(tail, call, *median_ns);
	}
	tail->calls.count = kept;
	tail->judged_ns = time_ns;
	table_free(&medians);
}

static void add_summary(struct slow_tail *tail, const struct event *event)
{
	struct subject *subject = subject_of(tail, event->summary.nest);

	if (event->time_ns > tail->judged_ns + 2 * SUMMARY_DELAY_NS)
		judge_until(tail, event->time_ns - SUMMARY_DELAY_NS);
	subject->population += event->summary.count;
	subject->total_ns += event->summary.sum_ns;
	usual_of(tail, subject)->items += event->summary.items;
	votes_add(&subject->threads, event->thread, 0, 1);
	distribution_add_summary(&subject->durations, event);
}

void slow_tail_consume(struct slow_tail *tail, const struct event *event)
{
	const struct event_span *span = &event->span;

	if (event->kind == EVENT_SUMMARY) {
		add_summary(tail, event);
	} else if (event->kind == EVENT_SPLIT) {
		split_add(&usual_of(tail, subject_of(tail, event->split.nest))->split, event);
	} else if (event->kind == EVENT_SLOW_CALL) {
		struct usual_call *usual = usual_of(tail, subject_of(tail, event->slow_call.nest));

		usual->threshold_ns =
			MIN(usual->threshold_ns ?: UINT64_MAX, event->slow_call.duration_ns);
	} else if (event->kind == EVENT_SPAN && !span->merged && !span->recursive_ns) {
		vec_push(&tail->calls, (struct timed_call){ subject_of(tail, span->nest),
							    { event->thread, event->time_ns,
							      event->time_ns + span->duration_ns },
							    span->worker,
							    span->items,
							    span->faults });
	}
}

void slow_tail_finish(struct slow_tail *tail)
{
	judge_until(tail, UINT64_MAX);
	tail->judged_ns = 0;
}
