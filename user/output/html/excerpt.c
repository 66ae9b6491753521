#include "output/html/excerpt.h"

#include "output/json/report.h"
#include "output/units.h"

constexpr int MAX_JVM_EVENTS = 2000;
constexpr int MAX_WORKERS = 4000;
constexpr int MAX_OWNERS = 4000;
constexpr int MAX_SLOW_CALLS = 200;
constexpr int MAX_SLOW_CALL_FRAMES = 6000;

/* Gives a vector items of its own, so that they can be sorted and cut. */
#define vec_unshare(vec)                                                                           \
	((vec)->items = (vec)->count ? xmemdup((vec)->items, (vec)->count * sizeof(*(vec)->items), \
					       (vec)->count * sizeof(*(vec)->items))               \
				     : nullptr)

static int highest_first(const void *a, const void *b)
{
	const struct leader *left = a, *right = b;

	return COMPARE(right->score, left->score)
		       ?: COMPARE(left->event.time_ns, right->event.time_ns);
}

static void cut_events(struct longest_events *events)
{
	vec_sort(&events->list, highest_first);
	events->list.count = MIN(events->list.count, MAX_JVM_EVENTS);
}

static void add_event(struct longest_events *events, const struct event *event, u64 duration_ns)
{
	if (events->list.count == 2 * MAX_JVM_EVENTS)
		cut_events(events);
	vec_push(&events->list, (struct leader){ duration_ns, *event });
	events->count++;
}

void excerpt_consume(struct excerpt *excerpt, const struct event *event)
{
	if (event->kind == EVENT_GC_PAUSE)
		add_event(&excerpt->pauses, event, event->gc_pause.duration_ns);
	else if (event->kind == EVENT_SAFEPOINT)
		add_event(&excerpt->safepoints, event, event->safepoint.reach_ns);
	else if (event->kind == EVENT_COMPILATION)
		add_event(&excerpt->compilations, event, event->compilation.duration_ns);
}

void excerpt_free(struct excerpt *excerpt)
{
	vec_free(&excerpt->pauses.list);
	vec_free(&excerpt->safepoints.list);
	vec_free(&excerpt->compilations.list);
}

static void say_cut(struct page *page, u64 shown, u64 count, const char *measure, const char *noun)
{
	if (shown < count)
		page_pruned(page, "The %s %s of %s are shown.", count_text(shown).text, measure,
			    counted(count, noun).text);
}

static void show_events(struct analysis *shown, struct page *page, struct longest_events *events,
			const char *noun)
{
	cut_events(events);
	vec_each(leader, &events->list)
		jvms_keep(&shown->jvms, &leader->event);
	say_cut(page, events->list.count, events->count, "slowest", noun);
}

static int busiest_first(const void *a, const void *b)
{
	const struct phase_worker *left = a, *right = b;

	return COMPARE(right->totals.sum_ns, left->totals.sum_ns);
}

static void cut_workers(struct phases *phases, struct page *page)
{
	size_t count = 0, kept = 0;

	vec_unshare(&phases->list);
	vec_each(phase, &phases->list)
		count += phase->workers.count;
	vec_each(phase, &phases->list) {
		vec_unshare(&phase->workers);
		if (count > MAX_WORKERS) {
			vec_sort(&phase->workers, busiest_first);
			phase->workers.count =
				MIN(phase->workers.count, MAX_WORKERS / phases->list.count + 1);
		}
		kept += phase->workers.count;
	}
	say_cut(page, kept, count, "busiest", "worker row");
}

static int slowest_first(const void *a, const void *b)
{
	const struct slow_call *left = a, *right = b;

	return COMPARE(right->call.duration_ns, left->call.duration_ns);
}

static void cut_slow_calls(struct slow_calls *calls, struct page *page)
{
	size_t kept = 0, frames = 0;

	vec_unshare(&calls->kept);
	vec_sort(&calls->kept, slowest_first);
	while (kept < MIN(calls->kept.count, MAX_SLOW_CALLS) && frames < MAX_SLOW_CALL_FRAMES)
		for (u32 stack = calls->kept.items[kept++].call.stack; stack; frames++)
			stack = catalog_stack(page->catalog, stack)->caller;
	calls->kept.count = kept;
	say_cut(page, kept, calls->count, "slowest", "slow call");
}

static void cut_profile(struct profile *profile, struct page *page)
{
	/* The page works out the functions, from the samples that its filters leave. */
	profile->entries.count = 0;
	if (profile->owners.count > MAX_OWNERS)
		page_pruned(page, "The table of threads ends after the busiest processes.");
	profile->owners.count = MIN(profile->owners.count, MAX_OWNERS);
}

static void free_copies(struct analysis *shown)
{
	vec_each(phase, &shown->phases.list)
		vec_free(&phase->workers);
	vec_free(&shown->phases.list);
	vec_free(&shown->slow_calls.kept);
	vec_free(&shown->cycles.all);
	for (int kind = 0; kind < EVENT_LIMIT; kind++)
		vec_free(&shown->jvms.kept[kind]);
}

void excerpt_write(struct excerpt *excerpt, struct page *page, const struct analysis *analysis,
		   const struct timelines *timelines)
{
	/* It shares all that is not cut. The format keeps no cycle or JVM event in the original. */
	scoped(free_copies) struct analysis shown = *analysis;

	vec_each(timeline, &timelines->kept)
		vec_push(&shown.cycles.all, *timeline_cycle(*timeline));
	show_events(&shown, page, &excerpt->pauses, "pause");
	show_events(&shown, page, &excerpt->safepoints, "safepoint");
	show_events(&shown, page, &excerpt->compilations, "compilation");
	cut_workers(&shown.phases, page);
	cut_slow_calls(&shown.slow_calls, page);
	cut_profile(&shown.profile, page);
	json_object(&page->json, "report");
	json_report(&page->json, &shown);
	json_end(&page->json);
}
