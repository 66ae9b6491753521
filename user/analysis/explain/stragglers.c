#include "analysis/explain/stragglers.h"

#include "util/clock.h"
#include "util/saturating.h"
#include "util/sorted.h"

/* Workers differ by this much of a stage, and this much time, for no reason worth a name. */
constexpr int NOISE_SHARE = 10;
constexpr u64 NOISE_NS = 20 * NS_PER_US;

struct trial {
	const struct stage_context *context;
	const struct stage *stage;
	const struct lane *straggler;
	struct subject *subject;
	u64 noise_ns;
	u64 lead_ns; /* Of its end over its peers'. */
	u64 imbalance_ns;
};

/* The median of an expression of `peer` over the other lanes. */
#define peers_median(trial, value)                                    \
	({                                                            \
		scoped_vec VEC(u64) values_ = {};                     \
		vec_each(peer, &(trial)->stage->lanes)                \
			if (peer != (trial)->straggler)               \
				vec_push(&values_, (value));          \
		vec_sort(&values_, compare_u64);                      \
		values_.count ? values_.items[values_.count / 2] : 0; \
	})

static u64 self_ns(const struct trial *trial, const struct lane *lane, const char *phase)
{
	u64 sum_ns = 0;

	vec_each(cell, &lane->cells)
		if (cell_name(trial->context->history->catalog, trial->context->cycle, *cell) ==
		    phase)
			sum_ns += (*cell)->self_ns;
	return sum_ns;
}

static u64 row_ns(const struct cycle_row *row, const struct lane *lane)
{
	u64 value = cycle_row_value(row, present_value(lane->worker_id));

	return value ? present_value(value) : 0;
}

static bool is_phase_of_workers(const struct cycle_row *row)
{
	return !row->flags && !text_starts(row->name, "GC Worker");
}

/* Of its own phases, or of a runtime's rows. */
static const char *most_grown_phase(const struct trial *trial)
{
	const struct cycle *cycle = trial->context->cycle;
	struct votes growth = {};

	if (cycle->flags & CYCLE_FROM_RUNTIME) {
		vec_each(row, &cycle->rows)
			if (is_phase_of_workers(row) && row->name != trial->stage->termination)
				votes_add(&growth, (u64)row->name, row->depth,
					  saturating_sub(row_ns(row, trial->straggler),
							 peers_median(trial, row_ns(row, peer))));
	}
	vec_each(cell, &trial->straggler->cells) {
		const char *name = cell_name(trial->context->history->catalog, cycle, *cell);

		if ((*cell)->key.nest && name != trial->stage->termination)
			votes_add(&growth, (u64)name, 0,
				  saturating_sub((*cell)->self_ns,
						 peers_median(trial, self_ns(trial, peer, name))));
	}

	const char *phase = (const char *)votes_top(&growth).key[0];

	votes_free(&growth);
	return phase ?: trial->stage->name;
}

/* nullptr if it is noise. */
static struct inquiry *blame(const struct trial *trial, const struct lane *lane, struct blame blame)
{
	if (blame.excess_ns < trial->noise_ns)
		return nullptr;
	blame.worker_id = lane->worker_id;
	blame.delay_ns = trial->lead_ns;

	struct inquiry *inquiry = subject_blame(trial->subject, trial->context->history, &blame);

	inquiry->imbalance_ns += trial->imbalance_ns;
	return inquiry;
}

/* With every CPU busy on the pool's own work, whoever is to wake or start a worker waits too. */
static u64 saturated_ns(const struct trial *trial, struct window window)
{
	u64 cpus = MAX(trial->context->cpus, 1), busy_ns = 0;

	if (trial->stage->lanes.count <= cpus)
		return 0;
	vec_each(peer, &trial->stage->lanes) {
		struct window shared = { peer->window.thread,
					 MAX(peer->window.start_ns, window.start_ns),
					 MIN(peer->window.end_ns, window.end_ns) };

		busy_ns += history_breakdown(trial->context->history, shared).ns[CAUSE_WORK];
	}
	return busy_ns / cpus;
}

/* The thread that starts the workers may lose its CPU to the first, or be held at each new one. */
static u64 starter_hindered_ns(const struct trial *trial, struct window window)
{
	if (window.thread == trial->context->cycle->thread)
		return 0;
	window.thread = trial->context->cycle->thread;

	struct breakdown parts = history_breakdown(trial->context->history, window);

	return parts.ns[CAUSE_CROWDED] + parts.ns[CAUSE_OBSERVER];
}

/* Returns the straggler's time from when its peers began until it did. */
static struct breakdown judge_start(const struct trial *trial, struct window *late)
{
	const struct lane *lane = trial->straggler;

	*late = (struct window){ lane->window.thread,
				 MIN(peers_median(trial, peer->window.start_ns),
				     lane->window.start_ns),
				 lane->window.start_ns };

	struct breakdown parts = history_breakdown(trial->context->history, *late);
	u64 unwoken_ns = parts.ns[CAUSE_LOCK] + parts.ns[CAUSE_WORK];
	u64 excused_ns = MAX(saturated_ns(trial, *late), starter_hindered_ns(trial, *late));
	u64 late_ns = saturating_sub(unwoken_ns, excused_ns) + parts.ns[CAUSE_IO] +
		      parts.ns[CAUSE_SLEEP] + parts.ns[CAUSE_FAULTS] + parts.ns[CAUSE_BLOCKED];

	blame(trial, lane,
	      (struct blame){ CAUSE_LATE_START, *late, .phase = trial->stage->name,
			      .excess_ns = MIN(late_ns, trial->lead_ns) });
	return parts;
}

/* A stage ends with its last worker, even one that was only waiting for the others. */
static void judge_release(const struct trial *trial, enum cause cause)
{
	const struct lane *last = trial->straggler;

	vec_each(lane, &trial->stage->lanes)
		if (lane->last_end_ns > last->last_end_ns)
			last = lane;

	struct window tail = { last->window.thread, trial->straggler->window.end_ns,
			       last->last_end_ns };

	blame(trial, last,
	      (struct blame){ cause, tail, .phase = trial->stage->name,
			      .excess_ns =
				      history_breakdown(trial->context->history, tail).ns[cause] });
}

static void judge_run(const struct trial *trial)
{
	const struct lane *lane = trial->straggler;
	const char *phase = most_grown_phase(trial);
	struct window late;
	struct breakdown before = judge_start(trial, &late);

	/* A CPU withheld from the last worker delays the stage, however its peers have fared. */
	for (enum cause cause = CAUSE_RUNQUEUE; cause <= CAUSE_THROTTLED; cause++) {
		struct window whole = { late.thread, late.start_ns, lane->window.end_ns };
		bool mostly_before = before.ns[cause] > lane->parts.ns[cause];
		struct inquiry *inquiry = blame(
			trial, lane,
			(struct blame){ cause, whole,
					.phase = mostly_before ? trial->stage->name : phase,
					.excess_ns = before.ns[cause] + lane->parts.ns[cause] });

		if (inquiry)
			inquiry->before_start_ns += before.ns[cause];
		else
			judge_release(trial, cause);
	}
	for (enum cause cause = CAUSE_LOCK; cause < CAUSE_LATE_START; cause++) {
		u64 own_ns =
			lane->parts.ns[cause] + (cause_is_cpu_wait(cause) ? before.ns[cause] : 0);
		u64 excess_ns = saturating_sub(own_ns, peers_median(trial, peer->parts.ns[cause]));
		struct inquiry *inquiry =
			blame(trial, lane,
			      (struct blame){ cause, lane->window, .phase = phase,
					      .excess_ns = MIN(excess_ns, trial->lead_ns) });

		if (inquiry && cause == CAUSE_WORK) {
			inquiry->items.own += lane->items;
			inquiry->items.usual += peers_median(trial, peer->items);
			inquiry->faults.own += lane->faults;
			inquiry->faults.usual += peers_median(trial, peer->faults);
		}
	}
}

static void count_stage(struct subject *subject, const struct stage *stage,
			const struct catalog *catalog)
{
	subject->population++;
	subject->total_ns += stage->end_ns - stage->start_ns;
	distribution_add(&subject->durations, stage->end_ns - stage->start_ns);
	vec_each(lane, &stage->lanes) {
		votes_add(&subject->threads, lane->window.thread, 0, 1);
		vec_each(cell, &lane->cells) {
			u32 items_name =
				catalog_phase(catalog,
					      catalog_nest(catalog, (*cell)->key.nest)->phase)
					->items_name;

			if (items_name && !subject->items_name)
				subject->items_name = catalog_string(catalog, items_name);
		}
	}
}

void stragglers_judge(const struct stage_context *context, const struct stage *stage)
{
	const struct catalog *catalog = context->history->catalog;
	struct trial trial = { context, stage, stage->lanes.items };
	struct spread ends = {};

	if (stage->lanes.count < 2)
		return;
	vec_each(lane, &stage->lanes) {
		spread_add(&ends, lane->window.end_ns - stage->start_ns);
		if (lane->window.end_ns > trial.straggler->window.end_ns)
			trial.straggler = lane;
	}
	trial.subject = subjects_get(context->subjects, SUBJECT_STAGE, stage->name,
				     catalog_string(catalog, context->cycle->name));
	trial.noise_ns = MAX((stage->end_ns - stage->start_ns) / NOISE_SHARE, NOISE_NS);
	trial.lead_ns = trial.straggler->window.end_ns - peers_median(&trial, peer->window.end_ns);
	trial.imbalance_ns = ends.max - (u64)spread_average(&ends);
	count_stage(trial.subject, stage, catalog);
	judge_run(&trial);
}
