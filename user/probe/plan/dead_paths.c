#include "probe/plan/dead_paths.h"

static u32 past_padding(const struct flow_graph *graph, u32 index)
{
	while (flow_node(graph, index)->instruction.padding && flow_node(graph, index)->first_out)
		index = graph->edges.items[flow_node(graph, index)->first_out].to;
	return index;
}

/* Compilers align the head of a loop, and otherwise only code that nothing runs on into. */
static bool is_reached_by_forward_jumps(const struct flow_graph *graph, u32 label)
{
	u64 address = flow_node(graph, label)->instruction.address;
	bool has_jump = false;

	flow_each_in(edge, graph, label) {
		if (flow_node(graph, edge->from)->instruction.address >= address)
			return false;
		has_jump |= edge->is_jump;
	}
	return has_jump;
}

void dead_paths_cut(struct flow_graph *graph)
{
	/* Go pads between any two instructions. */
	if (binary_is_go(graph->binary))
		return;
	vec_each(call, &graph->nodes) {
		const struct flow_edge *edge = &graph->edges.items[call->first_out];
		struct flow_node *next = flow_node(graph, edge->to);

		/* A one-byte nop may be a USDT probe. */
		if (!instruction_calls(&call->instruction) || !call->first_out ||
		    !next->instruction.padding || next->instruction.length == 1 ||
		    next->first_in != call->first_out || edge->next_in ||
		    !is_reached_by_forward_jumps(graph, past_padding(graph, edge->to)))
			continue;
		call->first_out = next->first_in = 0;
		next->parent = NO_NODE;
		next->is_orphan = true;
	}
}
