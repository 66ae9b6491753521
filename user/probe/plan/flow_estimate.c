#include "probe/plan/flow_estimate.h"

/* The weight of a path that compilers took for unlikely, or that only an exception takes. */
constexpr double RARE = 0.01;

struct visit {
	u32 node;
	u32 next_edge;
};

struct node_list {
	u32 *items;
	size_t count;
	size_t capacity;
};

static void find_postorder(struct flow_graph *graph)
{
	scoped_free bool *seen = xcalloc(graph->nodes.count, sizeof(*seen));
	scoped_vec VEC(struct visit) path = {};

	for (u32 root = 0; root < graph->nodes.count; root++) {
		if (!seen[root])
			vec_push(&path, { root, flow_node(graph, root)->first_out });
		seen[root] = true;
		while (path.count) {
			struct visit *visit = vec_last(&path);
			const struct flow_edge *edge = &graph->edges.items[visit->next_edge];

			if (!visit->next_edge) {
				vec_push(&graph->postorder, visit->node);
				path.count--;
				continue;
			}
			visit->next_edge = edge->next_out;
			if (!seen[edge->to])
				vec_push(&path,
					 { edge->to, flow_node(graph, edge->to)->first_out });
			seen[edge->to] = true;
		}
	}
}

/* Gives `mark` to `start` and to every unmarked node that leads to it, and lists them. */
static void mark_backwards(const struct flow_graph *graph, u32 start, u32 *marks, u32 mark,
			   struct node_list *marked)
{
	marked->count = 0;
	marks[start] = mark;
	vec_push(marked, start);
	for (size_t i = 0; i < marked->count; i++) {
		flow_each_in(edge, graph, marked->items[i]) {
			if (!marks[edge->from])
				vec_push(marked, edge->from);
			marks[edge->from] = marks[edge->from] ?: mark;
		}
	}
}

static void find_ways_out(struct flow_graph *graph)
{
	scoped_free u32 *marks = xcalloc(graph->nodes.count, sizeof(*marks));
	scoped_vec struct node_list marked = {};

	for (u32 i = 0; i < graph->nodes.count; i++) {
		if (!flow_node(graph, i)->departure)
			continue;
		mark_backwards(graph, i, marks, 1, &marked);
		vec_each(index, &marked)
			flow_node(graph, *index)->can_depart = true;
	}
}

static double weight_of(const struct flow_graph *graph, const struct flow_edge *edge)
{
	const struct flow_node *from = flow_node(graph, edge->from);
	const struct flow_node *to = flow_node(graph, edge->to);

	if (!to->can_depart)
		return 0;
	return to->part != from->part && from->instruction.flow == FLOW_BRANCH ? RARE : 1;
}

/* Divides the runs of a loop, or of a single node, among the edges that leave it. */
static void pass_on(struct flow_graph *graph, const struct node_list *group, const u32 *groups)
{
	double runs = 0, total_weight = 0;

	vec_each(index, group) {
		runs += flow_node(graph, *index)->runs;
		flow_each_out(edge, graph, *index) {
			if (groups[edge->to] == groups[*index])
				flow_node(graph, *index)->in_loop = true;
			else
				total_weight += weight_of(graph, edge);
		}
	}
	vec_each(index, group) {
		flow_node(graph, *index)->runs = runs;
		flow_each_out(edge, graph, *index) {
			if (groups[edge->to] == groups[*index] || !total_weight)
				continue;
			edge->share = weight_of(graph, edge) / total_weight;
			flow_node(graph, edge->to)->runs += runs * edge->share;
		}
	}
}

/* Behind a blind jump, every way out is an orphan's. Together they still run once. */
static void normalise(struct flow_graph *graph)
{
	double departures = 0;

	vec_each(node, &graph->nodes)
		departures += node->departure ? node->runs : 0;
	vec_each(node, &graph->nodes)
		node->runs /= departures ?: 1;
}

void flow_estimate(struct flow_graph *graph)
{
	scoped_free u32 *groups = xcalloc(graph->nodes.count, sizeof(*groups));
	scoped_vec struct node_list group = {};

	find_postorder(graph);
	find_ways_out(graph);
	vec_each(node, &graph->nodes) {
		if (node->parent == NO_NODE)
			node->runs = node->is_orphan ? RARE * RARE : 1;
	}
	/*
	 * Kosaraju's method: this yields each strongly connected group after those leading to it.
	 */
	for (size_t i = graph->postorder.count; i > 0; i--) {
		u32 index = graph->postorder.items[i - 1];

		if (groups[index])
			continue;
		mark_backwards(graph, index, groups, i, &group);
		pass_on(graph, &group, groups);
	}
	normalise(graph);
}
