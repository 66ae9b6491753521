#include "analysis/explain/stages.h"

#include "analysis/index.h"
#include "analysis/phases.h"
#include "util/clock.h"

/* Leaving a barrier and returning from the phase takes no longer than this. */
constexpr u64 AFTERMATH_NS = 100 * NS_PER_US;

/* All threads' spans of one phase. */
struct envelope {
	const char *name;
	u64 start_ns, end_ns;
	bool parallel;
	u32 stage;
};

struct envelopes {
	VEC(struct envelope) list;
	struct table by_name;
};

const char *cell_name(const struct catalog *catalog, const struct cycle *cycle,
		      const struct span_cell *cell)
{
	return catalog_string(catalog,
			      cell->key.nest ? nest_name(catalog, cell->key.nest) : cycle->name);
}

static int earliest_first(const void *a, const void *b)
{
	const struct envelope *left = *(struct envelope *const *)a,
			      *right = *(struct envelope *const *)b;

	return COMPARE(left->start_ns, right->start_ns) ?: COMPARE(left, right);
}

static void merge_envelopes(struct stages *stages, struct envelopes *envelopes)
{
	scoped_vec VEC(struct envelope *) parallel = {};

	vec_each(envelope, &envelopes->list)
		if (envelope->parallel)
			vec_push(&parallel, envelope);
	vec_sort(&parallel, earliest_first);
	vec_each(slot, &parallel) {
		struct envelope *envelope = *slot;

		if (!stages->count || vec_last(stages)->end_ns <= envelope->start_ns)
			vec_push(stages,
				 (struct stage){ envelope->name, .start_ns = envelope->start_ns });
		vec_last(stages)->end_ns = MAX(vec_last(stages)->end_ns, envelope->end_ns);
		envelope->stage = stages->count - 1;
	}
}

static void add_to_lane(struct lane *lane, const struct cycle *cycle, const struct span_cell *cell)
{
	u64 start_ns = cycle->start_ns + cell->start_ns, end_ns = cycle->start_ns + cell->end_ns;

	lane->window.start_ns = lane->cells.count ? MIN(lane->window.start_ns, start_ns) : start_ns;
	lane->window.end_ns = lane->last_end_ns = MAX(lane->last_end_ns, end_ns);
	lane->window.thread = cell->key.thread;
	lane->worker_id = lane->worker_id ?: cell->key.worker_id;
	lane->items += cell->items;
	/* An enclosing phase's count includes those of the phases in it. */
	lane->faults = MAX(lane->faults, cell->faults);
	vec_push(&lane->cells, cell);
}

static void draw_lanes(struct stages *stages, const struct catalog *catalog,
		       const struct cycle *cycle, const struct cycle_spans *spans)
{
	struct envelopes envelopes = { .by_name = INDEX(const char *) };
	struct table by_lane = INDEX(u32[2]);

	vec_each(cell, &spans->cells) {
		const char *name = cell_name(catalog, cycle, cell);
		struct envelope *envelope = index_put(&envelopes.by_name, &envelopes.list, &name);
		u64 start_ns = cycle->start_ns + cell->start_ns;

		envelope->start_ns = envelope->name ? MIN(envelope->start_ns, start_ns) : start_ns;
		envelope->end_ns = MAX(envelope->end_ns, cycle->start_ns + cell->end_ns);
		envelope->parallel |= cell->key.thread != cycle->thread;
		envelope->name = name;
	}
	merge_envelopes(stages, &envelopes);
	vec_each(cell, &spans->cells) {
		const char *name = cell_name(catalog, cycle, cell);
		const struct envelope *envelope =
			index_find(&envelopes.by_name, &envelopes.list, &name);

		if (envelope->parallel && cell->key.thread)
			add_to_lane(index_put(&by_lane, &stages->items[envelope->stage].lanes,
					      ((u32[]){ envelope->stage, cell->key.thread })),
				    cycle, cell);
	}
	table_free(&by_lane);
	table_free(&envelopes.by_name);
	vec_free(&envelopes.list);
}

/* A collector spins as much as it sleeps in its termination protocol, and says for how long. */
static void trim_runtime_termination(struct stage *stage, const struct cycle *cycle)
{
	vec_each(row, &cycle->rows) {
		if (row->flags & (ROW_COUNT | ROW_SERIAL) || !text_equal(row->name, "Termination"))
			continue;
		stage->termination = row->name;
		vec_each(lane, &stage->lanes) {
			u64 value = cycle_row_value(row, present_value(lane->worker_id));
			u64 length_ns = lane->window.end_ns - lane->window.start_ns;

			lane->window.end_ns -= value ? MIN(present_value(value), length_ns) : 0;
		}
	}
}

static const struct span_cell *last_begun(const struct lane *lane)
{
	const struct span_cell *last = lane->cells.items[0];

	vec_each(cell, &lane->cells)
		if ((*cell)->start_ns > last->start_ns)
			last = *cell;
	return last;
}

/* A last phase that all leave together, as soon as the last has entered it, is a barrier. */
static void trim_timed_barrier(struct stage *stage, const struct catalog *catalog,
			       const struct cycle *cycle)
{
	const char *name = cell_name(catalog, cycle, last_begun(stage->lanes.items));
	struct spread starts = {}, ends = {};

	vec_each(lane, &stage->lanes) {
		const struct span_cell *last = last_begun(lane);

		if (lane->cells.count < 2 || cell_name(catalog, cycle, last) != name)
			return;
		spread_add(&starts, last->start_ns);
		spread_add(&ends, last->end_ns);
	}
	if (ends.min < starts.max || ends.min - starts.max > spread_diff(&starts) / 4)
		return;
	stage->termination = name;
	vec_each(lane, &stage->lanes)
		lane->window.end_ns = cycle->start_ns + last_begun(lane)->start_ns;
}

/* The lane's last wait, if it is on a lock and next to nothing follows it. */
static const struct moment *trailing_wait(const struct history *history, const struct lane *lane)
{
	struct moments moments = history_moments(history, lane->window);

	for (size_t i = moments.count; i--;) {
		const struct moment *wait = &moments.items[i];
		struct window after = { lane->window.thread, wait->end_ns, lane->window.end_ns };

		if (wait->cause == CAUSE_LOCK)
			return history_breakdown(history, after).ns[CAUSE_WORK] < AFTERMATH_NS
				       ? wait
				       : nullptr;
		if (wait->cause > CAUSE_LOCK && wait->cause < CAUSE_WORK)
			break;
	}
	return nullptr;
}

/* A barrier inside the phase: a last wait that a working peer ends, or that most workers share. */
static void trim_trailing_waits(struct stage *stage, const struct history *history)
{
	struct table ends_by_tid = TABLE(u64, u64);
	size_t waiting = 0;

	vec_each(lane, &stage->lanes) {
		waiting += trailing_wait(history, lane) != nullptr;
		*(u64 *)table_put(&ends_by_tid,
				  &catalog_thread(history->catalog, lane->window.thread)->tid) =
			lane->last_end_ns;
	}
	vec_each(lane, &stage->lanes) {
		const struct moment *wait = trailing_wait(history, lane);
		const u64 *waker_end_ns =
			wait ? table_find(&ends_by_tid, &(u64){ wait->other_tid }) : nullptr;

		if (wait && (2 * waiting > stage->lanes.count ||
			     (waker_end_ns && *waker_end_ns + AFTERMATH_NS >= wait->end_ns)))
			lane->window.end_ns = MAX(wait->start_ns, lane->window.start_ns);
	}
	table_free(&ends_by_tid);
}

void stages_find(struct stages *stages, const struct history *history, const struct cycle *cycle,
		 const struct cycle_spans *spans)
{
	draw_lanes(stages, history->catalog, cycle, spans);
	vec_each(stage, stages) {
		if (!stage->lanes.count)
			continue;
		if (cycle->flags & CYCLE_FROM_RUNTIME)
			trim_runtime_termination(stage, cycle);
		else
			trim_timed_barrier(stage, history->catalog, cycle);
		if (!stage->termination)
			trim_trailing_waits(stage, history);
		vec_each(lane, &stage->lanes)
			lane->parts = history_breakdown(history, lane->window);
	}
}

void stages_free(struct stages *stages)
{
	vec_each(stage, stages) {
		vec_each(lane, &stage->lanes)
			vec_free(&lane->cells);
		vec_free(&stage->lanes);
	}
	vec_free(stages);
}
