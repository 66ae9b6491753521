#include "probe/plan/call_sites.h"

#include "probe/plan/foreign_jumps.h"

/* Planning must stay quick for thousands of functions. */
constexpr int MAX_CALL_SITES = 32;
constexpr int MAX_CALLER_INSTRUCTIONS = 20000;

/* Where other paths join, a probe would trap code that never calls the function. */
static u32 only_successor(const struct placement *caller, const struct flow_node *node)
{
	const struct flow_graph *graph = caller->graph;
	const struct flow_edge *out = &graph->edges.items[node->first_out];

	if (!node->first_out || !placement_allows(caller, out->to) ||
	    flow_node(graph, out->to)->part != node->part)
		return NO_NODE;
	flow_each_in(edge, graph, out->to)
		if (edge != out)
			return NO_NODE;
	return out->to;
}

static void read_line(const struct placement *caller, const struct flow_node *node,
		      struct call_site *site)
{
	for (u32 next; site->line_length < ARRAY_SIZE(site->line) &&
		       (next = only_successor(caller, node)) != NO_NODE;) {
		node = flow_node(caller->graph, next);
		site->line[site->line_length++] = node->instruction;
		if (node->instruction.flow != FLOW_NEXT || !placement_may_skip(&node->instruction))
			break;
	}
}

/* False if the bytes may be a call, and it is not added. */
static bool add_call(struct call_sites *sites, const struct placement *callee, u64 address)
{
	struct binary *binary = callee->graph->binary;
	u64 start, end;

	if (!binary_function_range(binary, address, &start, &end))
		return false;

	scoped(flow_graph_free) struct flow_graph graph;
	struct placement caller = { &graph, callee->rules };
	struct flow_limits limits = { MAX_CALLER_INSTRUCTIONS, .stops_at_tail_calls = true };

	flow_graph_build(&graph, binary, start, limits);

	const u32 *index = table_find(&graph.node_at, &address);
	const struct flow_node *node =
		index ? flow_node(&graph, *index) : flow_node_over(&graph, address);

	if (!node || graph.is_incomplete || graph.blind_jump != NO_NODE)
		return false;
	if (node->instruction.target != flow_entry(callee->graph))
		return true;

	struct call_site site = { node->instruction };

	read_line(&caller, node, &site);
	if (!site.line_length || !placement_allows(&caller, node - graph.nodes.items))
		return false;
	vec_push(sites, site);
	return true;
}

void call_sites_find_some(const struct placement *placement, struct call_sites *sites,
			  size_t wanted)
{
	size_t count;
	const struct direct_call *calls =
		binary_calls_of(placement->graph->binary, flow_entry(placement->graph), &count);

	for (size_t i = 0; i < MIN(count, MAX_CALL_SITES) && sites->count < wanted; i++)
		add_call(sites, placement, calls[i].address);
}

bool call_sites_find_all(const struct placement *placement, struct call_sites *sites)
{
	size_t count;
	const struct direct_call *calls =
		binary_calls_of(placement->graph->binary, flow_entry(placement->graph), &count);

	if (!count || count > MAX_CALL_SITES || !is_only_called_directly(placement->graph))
		return false;
	for (size_t i = 0; i < count; i++)
		if (!add_call(sites, placement, calls[i].address))
			return false;
	return sites->count;
}
