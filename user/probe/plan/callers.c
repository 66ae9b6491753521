#include "probe/plan/callers.h"

#include "probe/plan/site_motion.h"

/* Planning must stay quick for thousands of functions. */
#define MAX_CALLS_TRIED (2 * SITE_RETURNS)
#define MAX_CALLER_INSTRUCTIONS 20000

/* Where other paths join, a probe would trap code that never calls the function. */
static bool only_follows(const struct flow_graph *graph, u32 node, u32 call)
{
	flow_each_in(edge, graph, node) {
		if (edge->from != call)
			return false;
	}
	return flow_node(graph, node)->first_in;
}

static void try_call(struct callers *callers, const struct placement *callee, u64 address)
{
	struct binary *binary = callee->graph->binary;
	u64 start, end;

	if (!binary_function_range(binary, address, &start, &end))
		return;

	scoped(flow_graph_free) struct flow_graph graph;
	struct placement placement = { &graph, callee->rules };
	struct flow_limits limits = { MAX_CALLER_INSTRUCTIONS, .stops_at_tail_calls = true };

	flow_graph_build(&graph, binary, start, limits);

	const u32 *call = table_find(&graph.node_at, &address);

	if (!call || flow_node(&graph, *call)->instruction.flow != FLOW_CALL)
		return;

	u64 return_address = instruction_end(&flow_node(&graph, *call)->instruction);
	const u32 *after = table_find(&graph.node_at, &return_address);

	if (after && return_address < end && only_follows(&graph, *after, *call) &&
	    placement_allows(&placement, *call) && placement_allows(&placement, *after))
		callers->items[callers->count++] =
			(struct caller){ flow_node(&graph, *call)->instruction,
					 flow_node(&graph, *after)->instruction };
}

void callers_find(struct callers *callers, const struct placement *placement)
{
	size_t count;
	const struct direct_call *calls =
		binary_calls_of(placement->graph->binary, flow_entry(placement->graph), &count);

	callers->count = 0;
	for (size_t i = 0; i < count && i < MAX_CALLS_TRIED && callers->count < SITE_RETURNS; i++)
		try_call(callers, placement, calls[i].address);
}

/* At both ends of a call, sp is one word above the return address. */
static void add_site(struct function_plan *plan, const struct placement *placement,
		     const struct instruction *instruction, enum handover handover, double hits)
{
	struct planned_site planned = { instruction->address, .kind = placement_kind(instruction),
					.site = placement->exit };

	site_move_past_return(&planned.site);
	planned.site.handover = handover;
	planned.site.return_count = 1;
	planned.site.returns[0] = handover == HANDOVER_AT_CALL ? instruction->length : 0;
	vec_push(&plan->sites, planned);
	plan->hits[planned.kind] += hits;
}

void callers_place(const struct callers *callers, const struct placement *placement,
		   struct function_plan *plan)
{
	vec_each(planned, &plan->sites) {
		struct site *site = &planned->site;

		if (site->handover != HANDOVER_AT_JUMP)
			continue;
		vec_each(caller, callers)
			site->returns[site->return_count++] =
				(s32)(caller->after.address - planned->address);
	}

	double share = 1.0 / callers->count;

	vec_each(caller, callers) {
		add_site(plan, placement, &caller->after, HANDOVER_AT_RETURN, share);
		add_site(plan, placement, &caller->call, HANDOVER_AT_CALL, share);
	}
}
