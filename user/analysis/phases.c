#include "analysis/phases.h"

struct place_key {
	u32 parent, phase;
};

struct worker_key {
	u64 phase;
	struct worker worker;
};

void phases_init(struct phases *phases, const struct catalog *catalog)
{
	*phases = (struct phases){
		.catalog = catalog,
		.by_name = INDEX(u32),
		.by_place = INDEX(struct place_key),
		.by_worker = INDEX(struct worker_key),
	};
}

static struct phase *phase_for(struct phases *phases, u32 id)
{
	const struct def_phase *definition = catalog_phase(phases->catalog, id);
	u32 name = definition->name;
	struct phase *phase = index_put(&phases->by_name, &phases->list, &name);

	phase->name = name;
	phase->items_name = phase->items_name ?: definition->items_name;
	phase->is_cycle |= definition->flags & PHASE_IS_CYCLE;
	return phase;
}

/* Returns the node's position plus one. */
static u32 node_at(struct phases *phases, u32 parent, u32 phase)
{
	struct phase_node *node =
		index_put(&phases->by_place, &phases->tree, (&(struct place_key){ parent, phase }));

	node->outline.parent = parent;
	node->phase = phase;
	return node - phases->tree.items + 1;
}

static u32 node_for(struct phases *phases, u32 nest)
{
	const struct def_nest *definition = catalog_nest(phases->catalog, nest);

	if (!*vec_at(&phases->node_of_nest, nest)) {
		u32 parent = definition->parent ? node_for(phases, definition->parent) : 0;
		const struct phase *phase = phase_for(phases, definition->phase);

		phases->node_of_nest.items[nest] =
			node_at(phases, parent, phase - phases->list.items);
	}
	return phases->node_of_nest.items[nest];
}

static void add_totals(struct phase_totals *totals, const struct event_summary *summary)
{
	totals->count += summary->count;
	totals->untimed += summary->untimed;
	totals->unfinished += summary->unfinished;
	totals->sum_ns += summary->sum_ns;
	totals->self_ns += summary->self_ns;
	totals->items += summary->items;
	totals->probe_ns += summary->probe_ns;
}

static struct phase_worker *row_for(struct phases *phases, u32 thread, u32 nest, u64 worker_id)
{
	u32 position = node_for(phases, nest) - 1;
	struct phase *phase = &phases->list.items[phases->tree.items[position].phase];
	struct worker worker = worker_of(phases->catalog, thread, worker_id);
	struct worker_key key = { phase - phases->list.items, worker_key(worker) };
	size_t known = phase->workers.count;
	struct phase_worker *row = index_put(&phases->by_worker, &phase->workers, &key);

	if (phase->workers.count > known)
		row->worker = worker;
	else if (row->worker.thread != worker.thread)
		row->worker.thread = 0;
	return row;
}

static void add_summary(struct phases *phases, const struct event *event)
{
	u32 position = node_for(phases, event->summary.nest) - 1;
	struct phase_node *node = &phases->tree.items[position];
	struct phase *phase = &phases->list.items[node->phase];
	struct phase_worker *row =
		row_for(phases, event->thread, event->summary.nest, event->summary.worker);

	if (event->value_count)
		row->max_ns = MAX(row->max_ns, event->summary.max_ns);
	add_totals(&row->totals, &event->summary);
	add_totals(&node->totals, &event->summary);
	add_totals(&phase->totals, &event->summary);
	distribution_add_summary(&node->durations, event);
}

void phases_consume(struct phases *phases, const struct event *event)
{
	if (event->kind == EVENT_SUMMARY) {
		add_summary(phases, event);
	} else if (event->kind == EVENT_SPLIT) {
		split_add(&row_for(phases, event->thread, event->split.nest, event->split.worker)
				   ->split,
			  event);
	} else if (event->kind == EVENT_PHASE_PROBED) {
		struct phase *phase = phase_for(phases, event->phase_probed.phase);

		phase->probe_cost_ns = MAX(phase->probe_cost_ns, event->phase_probed.cost_ns);
	} else if (event->kind == EVENT_COVERAGE) {
		struct phase *phase = phase_for(phases, event->coverage.phase);

		phase->probed_ns += event->coverage.probed_ns;
		phase->unprobed_ns += event->coverage.unprobed_ns;
	}
}

static int longest_first(const void *a, const void *b, void *context)
{
	const struct phase_node *left = a, *right = b;

	return COMPARE(right->totals.sum_ns, left->totals.sum_ns);
}

void phases_finish(struct phases *phases)
{
	scoped_free bool *in_tree = xcalloc(phases->list.count, sizeof(bool));

	vec_each(node, &phases->tree) {
		distribution_merge(&phases->list.items[node->phase].durations, &node->durations);
		in_tree[node->phase] = true;
	}
	vec_each(phase, &phases->list) {
		if (!in_tree[phase - phases->list.items])
			node_at(phases, 0, phase - phases->list.items);
		if (phase->totals.probe_ns && phase->totals.count)
			phase->probe_cost_ns = phase->totals.probe_ns / phase->totals.count;
		vec_sort_with(&phase->workers, worker_compare, phases->catalog);
		vec_each(row, &phase->workers) {
			if (!row->totals.count)
				continue;
			spread_add(&phase->worker_ns, row->totals.sum_ns);
			spread_add(&phase->worker_items, row->totals.items);
		}
	}
	outline_sort_vec(&phases->tree, longest_first, nullptr);
}

void phases_free(struct phases *phases)
{
	vec_each(phase, &phases->list) {
		distribution_free(&phase->durations);
		vec_free(&phase->workers);
	}
	vec_each(node, &phases->tree)
		distribution_free(&node->durations);
	vec_free(&phases->list);
	vec_free(&phases->tree);
	vec_free(&phases->node_of_nest);
	table_free(&phases->by_name);
	table_free(&phases->by_place);
	table_free(&phases->by_worker);
}

double phase_coverage(const struct phase *phase)
{
	if (!phase->unprobed_ns)
		return 1;
	return phase->probed_ns / ((double)phase->probed_ns + phase->unprobed_ns);
}

bool phase_is_below_probe_cost(const struct phase *phase)
{
	return phase->durations.count &&
	       distribution_percentile(&phase->durations, 50) < phase->probe_cost_ns;
}
