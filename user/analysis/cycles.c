#include "analysis/cycles.h"

#include "analysis/cycle_roster.h"
#include "analysis/cycle_spans.h"
#include "util/clock.h"
#include "util/saturating.h"

constexpr u64 SETTLE_NS = 30 * NS_PER_S;
constexpr u64 PROMPT_SETTLE_NS = 500 * NS_PER_MS;
constexpr int MAX_QUEUED_CYCLES = 4096;
constexpr int MAX_ROW_DEPTH = 32;

struct open_cycle {
	TAILQ_ENTRY(open_cycle) link;
	struct cycle cycle;
	struct cycle_spans spans;
	bool ended;
};

void cycles_init(struct cycles *cycles, const struct catalog *catalog, struct cycle_options options)
{
	*cycles = (struct cycles){
		.catalog = catalog,
		.options = options,
		.by_name = INDEX(u32),
		.by_number = TABLE(struct cycle_key, struct open_cycle *),
	};
	TAILQ_INIT(&cycles->running.list);
	TAILQ_INIT(&cycles->ended.list);
}

static struct cycle_series *series_for(struct cycles *cycles, u32 name)
{
	size_t known = cycles->series.count;
	struct cycle_series *series = index_put(&cycles->by_name, &cycles->series, &name);

	if (cycles->series.count > known)
		cycle_series_init(series, name);
	return series;
}

static void enqueue(struct cycles *cycles, struct open_cycle *open)
{
	struct cycle_queue *queue = open->ended ? &cycles->ended : &cycles->running;

	TAILQ_INSERT_TAIL(&queue->list, open, link);
	queue->count++;
}

static void dequeue(struct cycles *cycles, struct open_cycle *open)
{
	struct cycle_queue *queue = open->ended ? &cycles->ended : &cycles->running;

	TAILQ_REMOVE(&queue->list, open, link);
	queue->count--;
}

static void forget(struct cycles *cycles, struct open_cycle *open)
{
	struct cycle_key key =
		cycle_key_of(cycles->catalog, open->cycle.thread, open->cycle.number);

	dequeue(cycles, open);
	table_remove(&cycles->by_number, &key);
	cycle_spans_free(&open->spans);
	cycle_free(&open->cycle);
	free(open);
}

static void settle(struct cycles *cycles, struct open_cycle *open)
{
	struct cycle *cycle = &open->cycle;
	struct cycle_series *series = series_for(cycles, cycle->name);

	if (!open->ended) {
		series->unfinished++;
		cycles->unfinished++;
		forget(cycles, open);
		return;
	}
	if (!(cycle->flags & CYCLE_FROM_RUNTIME))
		cycles->oversized += !cycle_spans_tabulate(&open->spans, cycles->catalog, cycle);
	if (cycles->annotator.annotate)
		cycles->annotator.annotate(cycles->annotator.self, cycle, &open->spans);
	cycle_measure(cycle);
	cycle->sequence = cycles->settled++;
	if (!cycles->options.listeners_only) {
		cycle_series_add(series, cycle);
		cycle_series_rank(series, cycle, cycles->options.worst_count);
	}
	vec_each(listener, &cycles->listeners)
		listener->settled(listener->self, cycle);
	if (cycles->options.keep_all)
		vec_push(&cycles->all, cycle_copy(cycle));
	forget(cycles, open);
}

static void settle_all(struct cycles *cycles)
{
	while (cycles->ended.count)
		settle(cycles, TAILQ_FIRST(&cycles->ended.list));
	while (cycles->running.count)
		settle(cycles, TAILQ_FIRST(&cycles->running.list));
}

static void settle_due(struct cycles *cycles)
{
	u64 wait_ns = cycles->options.promptly ? PROMPT_SETTLE_NS : SETTLE_NS;

	while (cycles->ended.count) {
		struct open_cycle *oldest = TAILQ_FIRST(&cycles->ended.list);
		u64 end_ns = oldest->cycle.start_ns + oldest->cycle.duration_ns;

		if (cycles->now_ns < end_ns + wait_ns && cycles->ended.count <= MAX_QUEUED_CYCLES)
			return;
		settle(cycles, oldest);
	}
}

static struct open_cycle *find(const struct cycles *cycles, u32 thread, u64 number)
{
	struct cycle_key key = cycle_key_of(cycles->catalog, thread, number);
	struct open_cycle **open = table_find(&cycles->by_number, &key);

	return open ? *open : nullptr;
}

static void begin(struct cycles *cycles, const struct event *event)
{
	const struct event_cycle_begin *fields = &event->cycle_begin;
	struct cycle_key key = cycle_key_of(cycles->catalog, event->thread, fields->cycle);
	struct open_cycle *open = find(cycles, event->thread, fields->cycle);

	if (open)
		settle(cycles, open);
	if (cycles->running.count == MAX_QUEUED_CYCLES)
		settle(cycles, TAILQ_FIRST(&cycles->running.list));
	open = xcalloc(1, sizeof(*open));
	open->cycle = (struct cycle){
		.id = fields->id ? present_value(fields->id) : ++cycles->unnumbered,
		.number = fields->cycle,
		.thread = event->thread,
		.name = catalog_phase(cycles->catalog, fields->phase)->name,
		.cause = fields->cause,
		.flags = fields->flags,
		.start_ns = event->time_ns,
	};
	cycle_spans_init(&open->spans);
	*(struct open_cycle **)table_put(&cycles->by_number, &key) = open;
	enqueue(cycles, open);
}

static void end(struct cycles *cycles, const struct event *event)
{
	struct open_cycle *open = find(cycles, event->thread, event->cycle_end.cycle);

	if (!open || open->ended)
		return;
	dequeue(cycles, open);
	open->ended = true;
	if (event->cycle_end.phase)
		open->cycle.name = catalog_phase(cycles->catalog, event->cycle_end.phase)->name;
	open->cycle.duration_ns = saturating_sub(event->time_ns, open->cycle.start_ns);
	enqueue(cycles, open);
}

static void add_span(struct cycles *cycles, const struct event *event)
{
	struct open_cycle *open = find(cycles, event->thread, event->span.cycle);

	if (!open)
		cycles->late_spans++;
	else if (!(open->cycle.flags & CYCLE_FROM_RUNTIME))
		cycle_spans_add(&open->spans, &open->cycle, event);
}

/* It has no row, as the runtime gives its own, but says which thread each worker was. */
static void add_gc_worker(struct cycles *cycles, const struct event *event)
{
	struct open_cycle *open = find(cycles, event->thread, event->gc_worker.cycle);
	struct event span = { EVENT_SPAN, event->thread, event->time_ns,
			      .span = { .worker = present(event->gc_worker.worker),
					.duration_ns = event->gc_worker.duration_ns } };

	if (open && open->cycle.flags & CYCLE_FROM_RUNTIME)
		cycle_spans_add(&open->spans, &open->cycle, &span);
}

u32 cycles_thread_of(const struct cycles *cycles, const struct event *span)
{
	const struct open_cycle *open = find(cycles, span->thread, span->span.cycle);

	return open ? open->cycle.thread : 0;
}

static void add_runtime_row(struct cycles *cycles, const struct event *event)
{
	const struct event_cycle_row *fields = &event->cycle_row;
	struct open_cycle *open = find(cycles, event->thread, fields->cycle);

	if (!open || !(open->cycle.flags & CYCLE_FROM_RUNTIME))
		return;

	struct cycle *cycle = &open->cycle;
	bool serial = fields->flags & ROW_SERIAL;
	struct cycle_row *row = cycle_add_row(
		cycle,
		(struct cycle_row){
			.name = catalog_string(cycles->catalog, fields->name),
			.kind = fields->flags & ROW_COUNT ? ROW_KIND_ITEMS : ROW_KIND_PHASE,
			.depth = MIN(fields->depth, MAX_ROW_DEPTH),
			.detail = fields->detail,
			.flags = fields->flags,
			.value_count = serial ? MIN(event->value_count, 1) : event->value_count,
		});
	u32 process = catalog_thread(cycles->catalog, event->thread)->process;

	for (u32 i = 0; i < row->value_count; i++)
		row->values[i] = event->values[i];
	while (!serial && cycle->workers.count < row->value_count)
		vec_push(&cycle->workers,
			 (struct worker){ present(cycle->workers.count), process });
}

void cycles_consume(struct cycles *cycles, const struct event *event)
{
	if (event->kind == EVENT_SPAN && event->span.cycle) {
		add_span(cycles, event);
	} else if (event->kind == EVENT_CYCLE_BEGIN) {
		begin(cycles, event);
	} else if (event->kind == EVENT_CYCLE_END) {
		end(cycles, event);
	} else if (event->kind == EVENT_GC_WORKER) {
		add_gc_worker(cycles, event);
	} else if (event->kind == EVENT_CYCLE_ROW) {
		add_runtime_row(cycles, event);
	} else if (event->kind == EVENT_CAPTURE_BEGIN) {
		settle_all(cycles);
		cycles->now_ns = 0;
	}
	cycles->now_ns = MAX(cycles->now_ns, event->time_ns);
	settle_due(cycles);
}

static int earliest_first(const void *a, const void *b)
{
	const struct cycle *left = a, *right = b;

	return COMPARE(left->start_ns, right->start_ns) ?: COMPARE(left->sequence, right->sequence);
}

void cycles_finish(struct cycles *cycles)
{
	settle_all(cycles);
	vec_each(series, &cycles->series)
		cycle_series_finish(series);
	cycles_share_columns(cycles->catalog, cycles->all.items, cycles->all.count);
	vec_sort(&cycles->all, earliest_first);
}

void cycles_free(struct cycles *cycles)
{
	while (cycles->ended.count)
		forget(cycles, TAILQ_FIRST(&cycles->ended.list));
	while (cycles->running.count)
		forget(cycles, TAILQ_FIRST(&cycles->running.list));
	vec_each(series, &cycles->series)
		cycle_series_free(series);
	vec_each(cycle, &cycles->all)
		cycle_free(cycle);
	vec_free(&cycles->series);
	vec_free(&cycles->all);
	vec_free(&cycles->listeners);
	table_free(&cycles->by_name);
	table_free(&cycles->by_number);
}
