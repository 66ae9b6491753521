#include "analysis/filter.h"

#include "analysis/cycles.h"
#include "analysis/phases.h"
#include "util/saturating.h"
#include "histogram.h"

constexpr int NO_FIELD = -1;

/* Where a kind of event says what it belongs to, so that new kinds need no code here. */
struct event_places {
	int nest, phase, cycle;
};

enum verdict {
	UNDECIDED,
	DROP,
	KEEP
};

struct thread_verdicts {
	enum verdict process, thread;
};

struct nest_verdict {
	enum verdict verdict;
	u32 trimmed; /* From its outermost matching phase on. */
};

/* What is known of a phase is held back until it turns up inside one that matches. */
struct phase_state {
	bool shown, probed;
	struct event_phase_probed probe;
	struct event_coverage coverage;
};

struct filter {
	const struct filter_rules *rules;
	struct catalog *catalog;
	struct sink next;
	struct event_places places[EVENT_LIMIT];
	VEC(struct thread_verdicts) threads;
	VEC(struct nest_verdict) nests;
	VEC(struct phase_state) phases;
	struct table kept_cycles; /* To whether the cycle's own name matches the phases. */
	u64 start_ns, unnumbered_cycles;
	bool dropped_any, kept_any;
};

static struct event_places find_places(const struct kind_schema *schema)
{
	struct event_places places = { NO_FIELD, NO_FIELD, NO_FIELD };

	for (u32 i = 0; schema && i < schema->field_count; i++) {
		if (schema->fields[i].type == TYPE_NEST)
			places.nest = i;
		else if (schema->fields[i].type == TYPE_PHASE)
			places.phase = i;
		else if (text_equal(schema->fields[i].name, "cycle"))
			places.cycle = i;
	}
	return places;
}

struct filter *filter_new(const struct filter_rules *rules, struct catalog *catalog,
			  struct sink next)
{
	struct filter *filter = xcalloc(1, sizeof(*filter));

	filter->rules = rules;
	filter->catalog = catalog;
	filter->next = next;
	filter->kept_cycles = TABLE(struct cycle_key, bool);
	for (int kind = 0; kind < EVENT_LIMIT; kind++)
		filter->places[kind] = find_places(schema_of(kind));
	return filter;
}

void filter_free(struct filter *filter)
{
	if (!filter)
		return;
	vec_free(&filter->threads);
	vec_free(&filter->nests);
	vec_free(&filter->phases);
	table_free(&filter->kept_cycles);
	free(filter);
}

bool filter_matched_nothing(const struct filter *filter)
{
	return filter->dropped_any && !filter->kept_any;
}

static void pass(const struct filter *filter, const struct event *event)
{
	filter->next.consume(filter->next.self, event);
}

static enum verdict judge_task(const struct filter *filter, const pattern_list *patterns, u32 name,
			       u64 number)
{
	scoped_free char *digits = xasprintf("%llu", number);

	if (patterns_match(patterns, digits) ||
	    patterns_match(patterns, catalog_string(filter->catalog, name)))
		return KEEP;
	return DROP;
}

static struct thread_verdicts judge_thread(struct filter *filter, u32 id)
{
	struct thread_verdicts *verdicts = vec_at(&filter->threads, id);

	if (verdicts->process == UNDECIDED) {
		const struct def_thread *thread = catalog_thread(filter->catalog, id);
		const struct def_process *process =
			catalog_process(filter->catalog, thread->process);

		verdicts->process =
			judge_task(filter, &filter->rules->processes, process->name, process->pid);
		verdicts->thread =
			judge_task(filter, &filter->rules->threads,
				   catalog_thread_name(filter->catalog, id), thread->tid);
	}
	/* What belongs to no known thread, such as a loss, may belong to any. */
	return id ? *verdicts : (struct thread_verdicts){ KEEP, KEEP };
}

static bool phase_matches(const struct filter *filter, u32 phase)
{
	return patterns_match(
		&filter->rules->phases,
		catalog_string(filter->catalog, catalog_phase(filter->catalog, phase)->name));
}

static void show_phase(struct filter *filter, u32 phase, u64 time_ns)
{
	struct phase_state *state = vec_at(&filter->phases, phase);

	if (state->shown)
		return;
	state->shown = true;
	if (state->probed)
		pass(filter, &(struct event){ EVENT_PHASE_PROBED, .time_ns = time_ns,
					      .phase_probed = state->probe });
	if (state->coverage.phase)
		pass(filter, &(struct event){ EVENT_COVERAGE, .time_ns = time_ns,
					      .coverage = state->coverage });
}

static void consume_phase_fact(struct filter *filter, const struct event *event)
{
	u32 phase = event->fields[filter->places[event->kind].phase];
	struct phase_state *state = vec_at(&filter->phases, phase);

	if (state->shown || phase_matches(filter, phase)) {
		pass(filter, event);
	} else if (event->kind == EVENT_PHASE_PROBED) {
		state->probed = true;
		state->probe = event->phase_probed;
	} else {
		state->coverage.phase = phase;
		state->coverage.probed_ns += event->coverage.probed_ns;
		state->coverage.unprobed_ns += event->coverage.unprobed_ns;
	}
}

/* The nest from its outermost matching phase on. 0 if none matches. */
static u32 trim_nest(struct filter *filter, u32 nest)
{
	if (nest && vec_at(&filter->nests, nest)->verdict == UNDECIDED) {
		struct def_nest trimmed = *catalog_nest(filter->catalog, nest);

		trimmed.parent = trim_nest(filter, trimmed.parent);
		filter->nests.items[nest].verdict = DROP;
		if (trimmed.parent || phase_matches(filter, trimmed.phase))
			filter->nests.items[nest] =
				(struct nest_verdict){ KEEP, catalog_add_nest(filter->catalog,
									      &trimmed) };
	}
	return nest ? filter->nests.items[nest].trimmed : 0;
}

static bool is_in_time(const struct filter *filter, u64 time_ns)
{
	u64 offset_ns = saturating_sub(time_ns, filter->start_ns);

	return offset_ns >= filter->rules->from_ns &&
	       (!filter->rules->to_ns || offset_ns < filter->rules->to_ns);
}

/* nullptr if the event is in no cycle that was kept. */
static const bool *cycle_of(const struct filter *filter, const struct event *event)
{
	int place = filter->places[event->kind].cycle;

	if (place == NO_FIELD || !event->fields[place])
		return nullptr;

	struct cycle_key key = cycle_key_of(filter->catalog, event->thread, event->fields[place]);

	return table_find(&filter->kept_cycles, &key);
}

/* Cycles keep the numbers that they have in the whole report. */
static bool keep_cycle(struct filter *filter, struct event *event)
{
	const struct filter_rules *rules = filter->rules;
	struct event_cycle_begin *begin = &event->cycle_begin;
	struct cycle_key key = cycle_key_of(filter->catalog, event->thread, begin->cycle);

	begin->id = begin->id ?: present(++filter->unnumbered_cycles);
	table_remove(&filter->kept_cycles, &key);
	if (judge_thread(filter, event->thread).process == DROP ||
	    !is_in_time(filter, event->time_ns) ||
	    (rules->first_cycle &&
	     (begin->id < rules->first_cycle || begin->id > rules->last_cycle)))
		return false;
	*(bool *)table_put(&filter->kept_cycles, &key) = phase_matches(filter, begin->phase);
	return true;
}

static bool keep_phases(struct filter *filter, struct event *event, bool cycle_matches)
{
	const struct event_places *places = &filter->places[event->kind];

	if (!filter->rules->phases.count || cycle_matches)
		return true;
	if (places->nest == NO_FIELD)
		return places->phase == NO_FIELD ||
		       phase_matches(filter, event->fields[places->phase]);

	u32 nest = trim_nest(filter, event->fields[places->nest]);

	event->fields[places->nest] = nest;
	if (nest)
		show_phase(filter, catalog_nest(filter->catalog, nest)->phase, event->time_ns);
	return nest;
}

static bool keep_measurement(struct filter *filter, struct event *event)
{
	struct thread_verdicts verdicts = judge_thread(filter, event->thread);
	const bool *cycle = cycle_of(filter, event);
	bool in_table = event->kind == EVENT_SPAN && event->span.cycle;

	if (verdicts.process == DROP || verdicts.thread == DROP)
		return false;
	/* A loss is in no cycle and no phase, but may have been. */
	if (!cycle && (in_table || (filter->rules->first_cycle && event->kind != EVENT_LOSS)))
		return false;
	if (!in_table && !is_in_time(filter, event->time_ns))
		return false;
	return keep_phases(filter, event, cycle && *cycle);
}

static bool keep(struct filter *filter, struct event *event)
{
	const bool *cycle;

	switch (event->kind) {
	case EVENT_CYCLE_BEGIN:
		return keep_cycle(filter, event);
	case EVENT_CYCLE_END:
		return cycle_of(filter, event);
	case EVENT_CYCLE_ROW:
		cycle = cycle_of(filter, event);
		return cycle && (*cycle || patterns_match(&filter->rules->phases,
							  catalog_string(filter->catalog,
									 event->cycle_row.name)));
	default:
		return keep_measurement(filter, event);
	}
}

/* Summaries do not say which cycles they cover, so the spans of the chosen ones stand in. */
static void pass_as_summary(const struct filter *filter, const struct event *event)
{
	const struct event_span *span = &event->span;
	u64 count = span->merged ?: 1, mean_ns = span_busy_ns(span) / count;
	const u64 bucket[] = { histogram_bucket(mean_ns), count };
	struct event_summary summary = {
		.nest = span->nest,
		.worker = span->worker,
		.count = count,
		.sum_ns = span_sum_ns(span),
		.self_ns = span->self_ns,
		.min_ns = mean_ns,
		.max_ns = mean_ns,
		.items = span->items,
	};

	pass(filter,
	     &(struct event){ EVENT_SUMMARY, event->thread, event->time_ns, .summary = summary,
			      .values = bucket, .value_count = ARRAY_SIZE(bucket) });
}

static void begin_capture(struct filter *filter, const struct event *event)
{
	scoped_free char *description = filter_rules_describe(filter->rules);

	filter->start_ns = event->time_ns;
	table_free(&filter->kept_cycles);
	pass(filter, event);
	pass(filter,
	     &(struct event){ EVENT_NOTE, .time_ns = event->time_ns,
			      .note.text = catalog_add_string(filter->catalog, description) });
}

static u64 clip_time(const struct filter *filter, u64 time_ns)
{
	time_ns = MAX(time_ns, filter->start_ns + filter->rules->from_ns);
	return filter->rules->to_ns ? MIN(time_ns, filter->start_ns + filter->rules->to_ns)
				    : time_ns;
}

/* A JVM stays in the report, as watched for only the chosen time. */
static void consume_jvm_bound(struct filter *filter, const struct event *original)
{
	struct event event = *original;

	event.time_ns = clip_time(filter, original->time_ns);
	if (event.kind == EVENT_JVM_END) {
		u64 began_ns = saturating_sub(original->time_ns, event.jvm_end.watched_ns);

		event.jvm_end.watched_ns = event.time_ns - clip_time(filter, began_ns);
		if (event.time_ns != original->time_ns)
			event.jvm_end.unfinished_compilations = 0;
	}
	if (judge_thread(filter, event.thread).process == KEEP)
		pass(filter, &event);
}

static void consume_measurement(struct filter *filter, const struct event *original)
{
	struct event event = *original;

	if (!keep(filter, &event)) {
		filter->dropped_any = true;
		return;
	}
	if (event.kind == EVENT_CYCLE_BEGIN || event.kind == EVENT_CYCLE_END)
		filter->kept_any |= !filter->rules->phases.count && !filter->rules->threads.count;
	else
		filter->kept_any |= event.kind != EVENT_LOSS;
	pass(filter, &event);
	if (event.kind == EVENT_SPAN && filter->rules->first_cycle)
		pass_as_summary(filter, &event);
}

static void consume(void *self, const struct event *event)
{
	struct filter *filter = self;

	switch (event->kind) {
	case EVENT_CAPTURE_BEGIN:
		begin_capture(filter, event);
		break;
	case EVENT_THREAD_NAME:
		*vec_at(&filter->threads, event->thread) = (struct thread_verdicts){};
		[[fallthrough]];
	case EVENT_METHOD_COUNTERS:
	case EVENT_COMPILED_METHOD:
		if (judge_thread(filter, event->thread).process == KEEP)
			pass(filter, event);
		break;
	case EVENT_CAPTURE_END:
	case EVENT_NOTE:
	case EVENT_TICK:
		pass(filter, event);
		break;
	case EVENT_JVM:
	case EVENT_JVM_END:
		consume_jvm_bound(filter, event);
		break;
	case EVENT_PHASE_PROBED:
	case EVENT_COVERAGE:
		consume_phase_fact(filter, event);
		break;
	default:
		consume_measurement(filter, event);
	}
}

struct sink filter_sink(struct filter *filter)
{
	return filter_rules_any(filter->rules) ? (struct sink){ consume, filter } : filter->next;
}
