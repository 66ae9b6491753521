#include "output/html/timelines.h"

#include "output/units.h"
#include "util/hash.h"
#include "wait_kind.h"

constexpr int MAX_KEPT_BYTES = 5 << 20;
constexpr int MAX_SLICES = 20000;

/* About how much of the page each part takes. */
enum {
	CYCLE_BYTES = 300,
	WORKER_BYTES = 80,
	ROW_BYTES = 200,
	VALUE_BYTES = 10,
	SLICE_BYTES = 36,
};

/* The page has the same list. */
enum slice_kind {
	SLICE_SPAN,
	SLICE_MERGED_SPANS,
	SLICE_GC_WORKER,
	SLICE_WAIT, /* Plus its enum wait_kind. */
};

struct slice {
	u32 thread;
	enum slice_kind kind;
	u64 detail; /* A span's nest, a GC worker's id, or the other party's name for a wait. */
	u64 start_ns, duration_ns;
};

struct timeline {
	struct cycle cycle;
	VEC(struct slice) slices;
	u64 slices_omitted;
	VEC(struct profile_entry) samples;
	struct table by_sample;
	bool has_waits; /* All of them, so that its threads ran for the rest of the time. */
	bool chosen;
};

static void timeline_free(struct timeline *timeline)
{
	cycle_free(&timeline->cycle);
	vec_free(&timeline->slices);
	vec_free(&timeline->samples);
	table_free(&timeline->by_sample);
	free(timeline);
}

const struct cycle *timeline_cycle(const struct timeline *timeline)
{
	return &timeline->cycle;
}

static size_t timeline_bytes(const struct timeline *timeline)
{
	size_t workers = timeline->cycle.workers.count;

	return CYCLE_BYTES + workers * WORKER_BYTES +
	       timeline->cycle.rows.count * (ROW_BYTES + workers * VALUE_BYTES) +
	       timeline->slices.count * SLICE_BYTES +
	       MIN(timeline->samples.count, FLAME_MAX_ROWS) * FLAME_ROW_BYTES;
}

static const struct cycle *cycle_at(const void *item)
{
	return &(*(struct timeline *const *)item)->cycle;
}

static int earliest_first(const void *a, const void *b)
{
	return COMPARE(cycle_at(a)->start_ns, cycle_at(b)->start_ns)
		       ?: COMPARE(cycle_at(a)->sequence, cycle_at(b)->sequence);
}

static int longest_first(const void *a, const void *b)
{
	return COMPARE(cycle_at(b)->duration_ns, cycle_at(a)->duration_ns) ?: earliest_first(a, b);
}

static int scattered(const void *a, const void *b)
{
	return COMPARE(hash_mix(0, cycle_at(a)->sequence), hash_mix(0, cycle_at(b)->sequence));
}

/* Takes cycles in the order in which they stand, until they fill so many bytes. */
static void choose(struct timelines *timelines, size_t bytes)
{
	vec_each(item, &timelines->kept) {
		size_t needed = timeline_bytes(*item);

		if ((*item)->chosen || needed > MAX_KEPT_BYTES - timelines->kept_bytes)
			continue;
		(*item)->chosen = true;
		timelines->kept_bytes += needed;
		if (timelines->kept_bytes >= bytes)
			return;
	}
}

static void thin_out(struct timelines *timelines)
{
	size_t count = 0;

	timelines->kept_bytes = 0;
	vec_sort(&timelines->kept, longest_first);
	choose(timelines, MAX_KEPT_BYTES / 2);
	vec_sort(&timelines->kept, scattered);
	choose(timelines, MAX_KEPT_BYTES);
	vec_each(item, &timelines->kept) {
		struct timeline *timeline = *item;

		if (!timeline->chosen) {
			timeline_free(timeline);
			continue;
		}
		timeline->chosen = false;
		timelines->kept.items[count++] = timeline;
	}
	timelines->kept.count = count;
}

static struct timeline *timeline_of(struct timelines *timelines, u32 thread, u64 number)
{
	struct cycle_key key = cycle_key_of(timelines->catalog, thread, number);
	struct timeline **timeline = table_put(&timelines->open, &key);

	if (!*timeline) {
		*timeline = xcalloc(1, sizeof(**timeline));
		(*timeline)->by_sample = INDEX(struct profile_key);
	}
	return *timeline;
}

static int longest_slice_first(const void *a, const void *b)
{
	const struct slice *left = a, *right = b;

	return COMPARE(right->duration_ns, left->duration_ns)
		       ?: COMPARE(left->start_ns, right->start_ns);
}

static void keep_slice(struct timeline *timeline, struct slice slice)
{
	if (timeline->slices.count == MAX_SLICES) {
		vec_sort(&timeline->slices, longest_slice_first);
		timeline->slices.count -= MAX_SLICES / 2;
		timeline->slices_omitted += MAX_SLICES / 2;
	}
	vec_push(&timeline->slices, slice);
}

static void add_lane_waits(struct timeline *timeline, const struct history *history, u32 thread)
{
	const struct cycle *cycle = &timeline->cycle;
	struct window window = { thread, cycle->start_ns, cycle->start_ns + cycle->duration_ns };
	struct moments moments = history_moments(history, window);

	timeline->has_waits &= history_covers(history, window);
	vec_each(moment, &moments) {
		bool ready = cause_is_cpu_wait(moment->cause);

		if (moment->cause != CAUSE_WORK)
			keep_slice(timeline, (struct slice){ thread,
							     SLICE_WAIT + (ready ? WAIT_RUNQUEUE
										 : moment->cause),
							     moment->other_name, moment->start_ns,
							     moment->end_ns - moment->start_ns });
	}
}

/* By their times, because those that began before a cycle, or in a runtime's, do not name it. */
static void add_waits(struct timeline *timeline, const struct history *history)
{
	scoped(table_free) struct table by_thread = INDEX(u32);
	scoped_vec VEC(u32) threads = {};

	vec_each(slice, &timeline->slices)
		*index_put(&by_thread, &threads, &slice->thread) = slice->thread;
	timeline->has_waits = true;
	vec_each(thread, &threads)
		add_lane_waits(timeline, history, *thread);
}

/* Three digits of a runtime's uptime would say nothing. */
static void rebase_instants(struct cycle *cycle)
{
	vec_each(row, &cycle->rows) {
		for (u32 i = 0; i < row->value_count; i++)
			row->values[i] -= row->values[i] ? cycle_row_base(cycle, row) : 0;
		row->spread = (struct spread){};
	}
	cycle_measure(cycle);
}

static void settle(void *self, const struct cycle *cycle)
{
	struct timelines *timelines = self;
	struct cycle_key key = cycle_key_of(timelines->catalog, cycle->thread, cycle->number);
	struct timeline *timeline = timeline_of(timelines, cycle->thread, cycle->number);

	table_remove(&timelines->open, &key);
	table_free(&timeline->by_sample);
	timeline->cycle = cycle_copy(cycle);
	rebase_instants(&timeline->cycle);
	if (timelines->explanation->active)
		add_waits(timeline, &timelines->explanation->history);
	vec_push(&timelines->kept, timeline);
	timelines->settled++;
	timelines->kept_bytes += timeline_bytes(timeline);
	if (timelines->kept_bytes > 2 * MAX_KEPT_BYTES)
		thin_out(timelines);
}

void timelines_init(struct timelines *timelines, struct analysis *analysis)
{
	*timelines = (struct timelines){
		.catalog = analysis->catalog,
		.explanation = &analysis->explanation,
		.open = TABLE(struct cycle_key, struct timeline *),
	};
	vec_push(&analysis->cycles.listeners, (struct cycle_listener){ settle, timelines });
}

static void add_slice(struct timelines *timelines, u64 cycle, struct slice slice)
{
	if (cycle)
		keep_slice(timeline_of(timelines, slice.thread, cycle), slice);
}

static void add_samples(struct timelines *timelines, u64 cycle, struct profile_entry added)
{
	if (!cycle || !added.samples)
		return;

	struct timeline *timeline = timeline_of(timelines, added.thread, cycle);
	struct profile_key key = { added.thread, added.stack, added.nest };
	struct profile_entry *entry = index_put(&timeline->by_sample, &timeline->samples, &key);

	added.samples += entry->samples;
	added.period += entry->period;
	*entry = added;
}

static void forget_open(struct timelines *timelines)
{
	table_each(struct timeline *, timeline, &timelines->open)
		timeline_free(*timeline);
	table_free(&timelines->open);
}

void timelines_consume(struct timelines *timelines, const struct event *event)
{
	if (event->kind == EVENT_SAMPLE)
		add_samples(timelines, event->sample.cycle,
			    (struct profile_entry){ event->thread, event->sample.stack,
						    event->sample.nest, 1, event->sample.period });
	else if (event->kind == EVENT_WAIT)
		add_samples(timelines, event->wait.cycle,
			    (struct profile_entry){ event->thread, event->wait.stack,
						    event->wait.nest, event->wait.samples,
						    event->wait.sampled_ns });
	else if (event->kind == EVENT_SPAN)
		add_slice(timelines, event->span.cycle,
			  (struct slice){ event->thread,
					  event->span.merged ? SLICE_MERGED_SPANS : SLICE_SPAN,
					  event->span.nest, event->time_ns,
					  event->span.duration_ns });
	else if (event->kind == EVENT_GC_WORKER)
		add_slice(timelines, event->gc_worker.cycle,
			  (struct slice){ event->thread, SLICE_GC_WORKER, event->gc_worker.worker,
					  event->time_ns, event->gc_worker.duration_ns });
	else if (event->kind == EVENT_CAPTURE_BEGIN)
		forget_open(timelines);
}

void timelines_finish(struct timelines *timelines, struct page *page)
{
	thin_out(timelines);
	vec_sort(&timelines->kept, earliest_first);
	if (timelines->kept.count < timelines->settled)
		page_pruned(page,
			    "%s of %s are shown: the longest, and a scattering of the rest. "
			    "The JSON and CSV formats hold them all.",
			    count_text(timelines->kept.count).text,
			    counted(timelines->settled, "cycle").text);
}

void timelines_free(struct timelines *timelines)
{
	forget_open(timelines);
	vec_each(timeline, &timelines->kept)
		timeline_free(*timeline);
	vec_free(&timelines->kept);
}

static u64 shown_detail(const struct slice *slice, struct page *page)
{
	if (slice->kind >= SLICE_WAIT)
		return slice->detail ? present(page_name(page, slice->detail)) : 0;
	return slice->kind == SLICE_GC_WORKER ? slice->detail : page_nest(page, slice->detail);
}

/* Five numbers each, with times from the cycle's start. */
static void write_slices(const struct timeline *timeline, struct page *page)
{
	struct json *json = &page->json;

	json_array(json, "slices");
	vec_each(slice, &timeline->slices) {
		u64 start_ns = MAX(slice->start_ns, timeline->cycle.start_ns);
		u64 end_ns = MAX(slice->start_ns + slice->duration_ns, start_ns);

		json_number(json, nullptr, page_thread(page, slice->thread));
		json_number(json, nullptr, slice->kind);
		json_number(json, nullptr, shown_detail(slice, page));
		json_number(json, nullptr, start_ns - timeline->cycle.start_ns);
		json_number(json, nullptr, end_ns - start_ns);
	}
	json_end(json);
}

void timelines_write(const struct timelines *timelines, struct page *page, struct flame *flame)
{
	json_array(&page->json, "timelines");
	vec_each(item, &timelines->kept) {
		json_object(&page->json, nullptr);
		write_slices(*item, page);
		json_number(&page->json, "omitted", (*item)->slices_omitted);
		json_bool(&page->json, "has_waits", (*item)->has_waits);
		flame_write_rows(flame, "samples", flame_samples_of(&(*item)->samples));
		json_end(&page->json);
	}
	json_end(&page->json);
}
