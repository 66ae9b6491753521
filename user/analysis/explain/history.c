#include "analysis/explain/history.h"

#include "util/clock.h"
#include "util/saturating.h"
#include "util/sorted.h"
#include "util/vec.h"

/* A cycle settles half a minute after its end, and may itself be long. */
constexpr u64 KEPT_NS = 120 * NS_PER_S;
constexpr int MAX_REORDER = 1024;
constexpr int MAX_MOMENTS_A_THREAD = 256 * 1024;

struct thread_history {
	VEC(struct moment) moments;
	u64 forgotten_until_ns;
};

void history_init(struct history *history, const struct catalog *catalog)
{
	*history = (struct history){ catalog, TABLE(u32, struct thread_history) };
}

void history_free(struct history *history)
{
	table_each(struct thread_history, own, &history->by_thread)
		vec_free(&own->moments);
	table_free(&history->by_thread);
}

static size_t first_ending_after(const struct thread_history *own, u64 time_ns)
{
	return count_leading(own->moments.count, i, own->moments.items[i].end_ns <= time_ns);
}

static void forget_first(struct thread_history *own, size_t count)
{
	if (!count)
		return;
	own->forgotten_until_ns = own->moments.items[count - 1].end_ns;
	own->moments.count -= count;
	memmove(own->moments.items, own->moments.items + count,
		own->moments.count * sizeof(struct moment));
}

static void forget_old(struct history *history)
{
	scoped_vec VEC(u32) silent = {};

	history->trimmed_ns = history->now_ns - KEPT_NS;
	table_each(struct thread_history, own, &history->by_thread) {
		forget_first(own, first_ending_after(own, history->trimmed_ns));
		if (!own->moments.count) {
			vec_free(&own->moments);
			vec_push(&silent, *(const u32 *)table_key(&history->by_thread, own));
		}
	}
	vec_each(thread, &silent)
		table_remove(&history->by_thread, thread);
}

static void add(struct history *history, u32 thread, struct moment moment)
{
	struct thread_history *own = table_put(&history->by_thread, &thread);

	if (own->moments.count == MAX_MOMENTS_A_THREAD)
		forget_first(own, MAX_MOMENTS_A_THREAD / 4);

	/* A wait whose end BPF missed is sent late, after the samples that followed it. */
	size_t place = own->moments.count;

	while (place && own->moments.count - place < MAX_REORDER &&
	       own->moments.items[place - 1].start_ns >= moment.end_ns)
		place--;
	/* A sample can also fall in the last instants of a switch. Searches need the order. */
	if (place)
		moment.start_ns = MAX(moment.start_ns, own->moments.items[place - 1].end_ns);
	moment.end_ns = MAX(moment.end_ns, moment.start_ns);
	vec_extend(&own->moments, 1);
	memmove(own->moments.items + place + 1, own->moments.items + place,
		(own->moments.count - 1 - place) * sizeof(moment));
	own->moments.items[place] = moment;

	history->now_ns = MAX(history->now_ns, moment.end_ns);
	if (history->now_ns - history->trimmed_ns > KEPT_NS + KEPT_NS / 4)
		forget_old(history);
}

static enum cause cause_of(const struct history *history, const struct event *wait)
{
	if (wait->wait.kind == WAIT_RUNQUEUE &&
	    wait->wait.other_pid == thread_process(history->catalog, wait->thread)->pid)
		return CAUSE_CROWDED;
	if (wait->wait.kind == WAIT_RUNQUEUE && wait->wait.other_pid == history->collector_pid)
		return CAUSE_OBSERVER;
	if (history->keeper_pid && wait->wait.other_pid == history->keeper_pid)
		return CAUSE_OBSERVER;
	return wait->wait.kind < WAIT_KINDS ? wait->wait.kind : CAUSE_BLOCKED;
}

void history_consume(struct history *history, const struct event *event)
{
	const struct event_wait *wait = &event->wait;

	if (event->kind == EVENT_CAPTURE_BEGIN) {
		history_free(history);
		history->collector_pid = event->capture_begin.collector_pid;
		history->keeper_pid = event->capture_begin.keeper_pid;
		history->now_ns = history->trimmed_ns = 0;
	} else if (event->kind == EVENT_SAMPLE) {
		add(history, event->thread,
		    (struct moment){ event->time_ns, event->time_ns,
				     MAX(MIN(event->sample.period, NS_PER_S), 1),
				     event->sample.stack, .cpu = event->sample.cpu,
				     .cause = CAUSE_WORK });
	} else if (event->kind == EVENT_WAIT) {
		add(history, event->thread,
		    (struct moment){ event->time_ns, event->time_ns + wait->duration_ns, 0,
				     wait->stack, wait->other_name, wait->other_pid,
				     wait->other_tid, wait->cpu, cause_of(history, event) });
	}
}

struct moments history_moments(const struct history *history, struct window window)
{
	const struct thread_history *own = table_find(&history->by_thread, &window.thread);

	if (!own || window.end_ns <= window.start_ns)
		return (struct moments){};

	size_t first = first_ending_after(own, window.start_ns), end = first;

	while (end < own->moments.count && own->moments.items[end].start_ns < window.end_ns)
		end++;
	return (struct moments){ own->moments.items + first, end - first };
}

bool history_covers(const struct history *history, struct window window)
{
	const struct thread_history *own = table_find(&history->by_thread, &window.thread);

	return window.start_ns >= MAX(history->trimmed_ns, own ? own->forgotten_until_ns : 0);
}

struct breakdown history_breakdown(const struct history *history, struct window window)
{
	struct moments moments = history_moments(history, window);
	struct breakdown parts = { .ns[CAUSE_WORK] =
					   saturating_sub(window.end_ns, window.start_ns) };

	vec_each(moment, &moments) {
		if (moment->cause == CAUSE_WORK)
			continue;
		parts.ns[moment->cause] += moment_ns(moment, window);
		parts.ns[CAUSE_WORK] -= moment_ns(moment, window);
	}
	return parts;
}
