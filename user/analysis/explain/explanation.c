#include "analysis/explain/explanation.h"

#include "analysis/explain/split_rows.h"
#include "analysis/explain/stragglers.h"
#include "util/clock.h"

/* Stopping every thread takes tens of microseconds when nothing is wrong. */
constexpr u64 SLOW_SAFEPOINT_NS = NS_PER_MS;

static bool is_remembered(const struct history *history, const struct stages *stages)
{
	vec_each(stage, stages)
		vec_each(lane, &stage->lanes)
			if (!history_covers(history, lane->window))
				return false;
	return true;
}

static void annotate(void *self, struct cycle *cycle, const struct cycle_spans *spans)
{
	struct explanation *explanation = self;
	struct stage_context context = { &explanation->subjects, &explanation->history, cycle,
					 explanation->cpus };
	struct stages stages = {};

	if (!explanation->active)
		return;
	stages_find(&stages, &explanation->history, cycle, spans);
	if (is_remembered(&explanation->history, &stages)) {
		vec_each(stage, &stages)
			stragglers_judge(&context, stage);
		split_rows_add(&explanation->history, cycle, &stages);
	} else {
		explanation->cycles_forgotten++;
	}
	stages_free(&stages);
}

void explanation_init(struct explanation *explanation, struct cycles *cycles)
{
	*explanation = (struct explanation){};
	history_init(&explanation->history, cycles->catalog);
	slow_tail_init(&explanation->tail, &explanation->subjects, &explanation->history);
	explanation->cycles = cycles;
	cycles->annotator = (struct cycle_annotator){ annotate, explanation };
}

static void judge_safepoint(struct explanation *explanation, const struct event *event)
{
	const struct event_safepoint *safepoint = &event->safepoint;
	struct subject *subject =
		subjects_get(&explanation->subjects, SUBJECT_SAFEPOINTS, "safepoint", nullptr);
	struct blame blame = {
		.window = { safepoint->last_thread, event->time_ns,
			    event->time_ns + safepoint->reach_ns },
		.phase = subject->name,
		.delay_ns = safepoint->reach_ns,
	};

	subject->population++;
	subject->total_ns += safepoint->reach_ns;
	distribution_add(&subject->durations, safepoint->reach_ns);
	if (safepoint->reach_ns < SLOW_SAFEPOINT_NS || !safepoint->last_thread)
		return;

	struct breakdown parts = history_breakdown(&explanation->history, blame.window);

	for (blame.cause = 0; blame.cause < CAUSE_LATE_START; blame.cause++) {
		blame.excess_ns = parts.ns[blame.cause];
		if (blame.excess_ns >= SLOW_SAFEPOINT_NS / 2)
			subject_blame(subject, &explanation->history, &blame);
	}
}

/* A worker's span in a cycle is judged against its peers there, and not again as a slow call. */
static bool is_call(const struct explanation *explanation, const struct event *span)
{
	return !span->span.cycle ||
	       (!span->span.worker && cycles_thread_of(explanation->cycles, span) == span->thread);
}

void explanation_consume(struct explanation *explanation, const struct event *event)
{
	if (event->kind == EVENT_CAPTURE_BEGIN) {
		slow_tail_finish(&explanation->tail);
		explanation->active = event->capture_begin.scheduling & SCHEDULING_EXPLAINS;
		explanation->was_asked |= explanation->active;
		explanation->cpus = event->capture_begin.cpus;
	}
	if (!explanation->active)
		return;
	history_consume(&explanation->history, event);
	if (event->kind == EVENT_SAFEPOINT)
		judge_safepoint(explanation, event);
	else if (event->kind != EVENT_SPAN || is_call(explanation, event))
		slow_tail_consume(&explanation->tail, event);
}

void explanation_finish(struct explanation *explanation, const struct profile *profile)
{
	slow_tail_finish(&explanation->tail);
	findings_draw(&explanation->findings, &explanation->subjects, profile);
}

void explanation_free(struct explanation *explanation)
{
	findings_free(&explanation->findings);
	slow_tail_free(&explanation->tail);
	subjects_free(&explanation->subjects);
	history_free(&explanation->history);
}
