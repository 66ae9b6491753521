#include "probe/plan/foreign_jumps.h"

#include "util/saturating.h"

/* Bytes that only look like a jump are rare, and slow to rule out. */
constexpr int MAX_LOOKALIKES = 16;
constexpr int SHORT_JUMP_REACH = 130;
/* Room for padding, and for the start-up code that has neither FDE nor size. */
constexpr int MAX_GAP_BYTES = 512;
constexpr int MAX_NEIGHBOUR_BYTES = 64 << 10;

/* Whether bytes that look like a jump are, or may be, one that is not in the graph. */
static bool is_foreign_jump(const struct flow_graph *graph, u64 address)
{
	scoped(listing_free) struct listing listing = {};
	struct instruction jump, prefixed;

	instruction_decode(graph->binary, address, &jump);
	if (flow_graph_has(graph, address) || flow_node_over(graph, address) ||
	    (jump.flow == FLOW_CALL && jump.target == flow_entry(graph)))
		return false;
	listing_read(&listing, graph->binary, address);
	if (!listing.begins || listing_begins(&listing, address))
		return true;
	return listing_begins(&listing, address - 1) &&
	       instruction_decode(graph->binary, address - 1, &prefixed) && prefixed.target &&
	       prefixed.length == jump.length + 1;
}

bool foreign_jump_leads_into(const struct flow_graph *graph, u64 first, u64 last, u64 reach)
{
	struct region code;
	int lookalikes = 0;

	for (size_t i = 0; (code = binary_code(graph->binary, i)).size; i++) {
		u64 offset = flow_entry(graph) - code.address;

		if (offset >= code.size)
			continue;
		code = region_part(code, saturating_sub(offset, reach), 2 * reach);
		for (u64 at = 0; (at = instruction_find_jump(code, at, first, last)) < code.size;
		     at++) {
			if (++lookalikes > MAX_LOOKALIKES ||
			    is_foreign_jump(graph, code.address + at))
				return true;
		}
	}
	return false;
}

/* In assembly, one function can run on into the next. */
static bool is_fallen_into(const struct flow_graph *graph)
{
	u64 entry = flow_entry(graph), address = 0, end;
	struct instruction instruction;
	bool runs_on = true;

	for (u64 gap = 1; gap <= MAX_GAP_BYTES; gap++)
		if (binary_function_range(graph->binary, entry - gap, &address, &end))
			break;
	if (entry - address > MAX_NEIGHBOUR_BYTES)
		return true;
	for (; address < entry && instruction_decode(graph->binary, address, &instruction);
	     address = instruction_end(&instruction)) {
		/* A call at the very end is one that never returns. */
		if (!instruction.padding || instruction.flow == FLOW_STOP)
			runs_on = instruction.flow == FLOW_NEXT || instruction.flow == FLOW_BRANCH;
	}
	return runs_on || address != entry;
}

bool is_only_called_directly(const struct flow_graph *graph)
{
	u64 entry = flow_entry(graph);

	flow_each_in(edge, graph, ENTRY_NODE)
		if (flow_reenters(graph, edge))
			return false;
	return !binary_may_refer_to(graph->binary, entry) && !is_fallen_into(graph) &&
	       !foreign_jump_leads_into(graph, entry, entry, SHORT_JUMP_REACH);
}
